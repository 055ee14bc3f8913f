#include "compiler/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/errors.h"

namespace tensift::compiler {

void Call::decline(std::string_view what) const { throw Unsupported(fmt::format("{} with {}", node_.op, what)); }

void Call::declineArgument(std::string_view name) const { decline(fmt::format("this form of '{}'", name)); }

void Call::declineUntakenArguments() const {
  for (size_t i = 0; i < taken_.size(); ++i) {
    const auto& [keyword, arg] = node_.args[i];
    if (taken_[i] || arg.is<None>()) continue;
    decline(keyword.empty() ? fmt::format("{} arguments", i + 1) : fmt::format("the argument '{}'", keyword));
  }
}

const Arg* Call::take(std::string_view name) {
  size_t index = position_++;
  if (index >= node_.args.size() || !node_.args[index].keyword.empty()) {
    index = std::ranges::find(node_.args, name, &NamedArg::keyword) - node_.args.begin();
  }
  if (index == node_.args.size()) return nullptr;
  taken_[index] = true;
  return node_.args[index].arg.is<None>() ? nullptr : &node_.args[index].arg;
}

template <typename T>
T Call::takeAs(std::string_view name, std::optional<T> fallback) {
  const Arg* arg = take(name);
  if (arg == nullptr && fallback) return *fallback;
  if (arg == nullptr || !arg->is<T>()) declineArgument(name);
  return *arg->as<T>();
}

Value Call::tensor(std::string_view name) { return scope_.at(takeAs<Ref>(name, {}).name); }

std::optional<Value> Call::optionalTensor(std::string_view name) {
  const std::optional<Operand> given = optionalOperand(name);
  if (!given) return std::nullopt;
  if (given->isNumber) declineArgument(name);
  return given->value;
}

std::vector<Value> Call::tensors(std::string_view name) {
  std::vector<Value> values;
  for (const Arg& item : takeAs<Arg::List>(name, {})) {
    if (!item.is<Ref>()) declineArgument(name);
    values.push_back(scope_.at(item.as<Ref>()->name));
  }
  return values;
}

std::optional<Operand> Call::optionalOperand(std::string_view name) {
  const Arg* arg = take(name);
  if (arg == nullptr) return std::nullopt;
  if (const auto* ref = arg->as<Ref>()) return Operand{scope_.at(ref->name)};
  const auto number = [&](DType dtype, Cell cell) {
    return Operand{{graph_, {primitive::Generate{constant(dtype, cell)}, dtype, {}}}, true};
  };
  if (const auto* value = arg->as<double>()) return number(DType::F64, realCell(*value));
  if (const auto* value = arg->as<int64_t>()) return number(DType::I64, *value);
  if (const auto* value = arg->as<bool>()) return number(DType::Bool, *value ? 1 : 0);
  declineArgument(name);
}

Operand Call::operand(std::string_view name) {
  const std::optional<Operand> given = optionalOperand(name);
  if (!given) declineArgument(name);
  return *given;
}

int64_t Call::integer(std::string_view name, std::optional<int64_t> fallback) { return takeAs(name, fallback); }

Shape Call::integers(std::string_view name) {
  Shape values;
  if (const Arg* arg = take(name)) {
    forEachLeaf(*arg, [&](const Arg& item) {
      if (!item.is<int64_t>()) declineArgument(name);
      values.push_back(*item.as<int64_t>());
    });
  }
  return values;
}

double Call::real(std::string_view name, double fallback) {
  const Arg* arg = take(name);
  if (arg == nullptr) return fallback;
  if (const auto* whole = arg->as<int64_t>()) return static_cast<double>(*whole);
  if (!arg->is<double>()) declineArgument(name);
  return *arg->as<double>();
}

bool Call::flag(std::string_view name, bool fallback) { return takeAs<bool>(name, fallback); }

std::string Call::text(std::string_view name, std::string_view fallback) {
  return takeAs<std::string>(name, std::string(fallback));
}

DType Call::dtype(std::string_view name, std::optional<DType> fallback) { return takeAs(name, fallback); }

int64_t Call::dim(int64_t rank, std::string_view name, std::optional<int64_t> fallback) {
  const int64_t result = fromFront(integer(name, fallback), rank);
  if (result < 0 || result >= std::max<int64_t>(rank, 1)) decline("a dimension that its operand lacks");
  return result;
}

Shape Call::dims(int64_t rank, std::string_view name) {
  Shape result = integers(name);
  for (int64_t& dim : result) dim = fromFront(dim, rank);
  if (result.empty() || rank == 0) {
    result.resize(rank);
    std::iota(result.begin(), result.end(), 0);
  }
  return result;
}

}  // namespace tensift::compiler
