#include "compiler/rules/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/rules/rules.h"

namespace tensift::compiler {

int64_t fromFront(int64_t dim, int64_t rank) {
  const int64_t count = std::max<int64_t>(rank, 1);
  declineIf(dim < -count || dim >= count, "a dimension that its operand lacks");
  return dim < 0 ? dim + count : dim;
}

std::string_view Call::name() const {
  const std::string_view base = node_.baseName();
  return base.substr(0, base.size() - (base.ends_with('_') ? 1 : 0));
}

void Call::refuse(std::string_view name) { throw NoRule(fmt::format("this form of '{}'", name)); }

void Call::checkAllTaken() const {
  for (size_t i = 0; i < node_.args.size(); ++i) {
    const auto& [keyword, arg] = node_.args[i];
    if ((taken_ >> i & 1U) != 0 || arg.is<None>() || keyword == "out") continue;
    throw NoRule(keyword.empty() ? fmt::format("{} arguments", i + 1) : fmt::format("the argument '{}'", keyword));
  }
}

const Arg* Call::take(std::string_view name) {
  size_t index = position_++;
  if (index >= node_.args.size() || !node_.args[index].keyword.empty()) {
    index = std::ranges::find(node_.args, name, &NamedArg::keyword) - node_.args.begin();
  }
  if (index == node_.args.size()) return nullptr;
  taken_ |= uint64_t{1} << index;
  return node_.args[index].arg.is<None>() ? nullptr : &node_.args[index].arg;
}

template <typename T>
T Call::takeAs(std::string_view name, std::optional<T> fallback) {
  const Arg* arg = take(name);
  if (arg == nullptr && fallback) return *fallback;
  if (arg == nullptr || !arg->is<T>()) refuse(name);
  return *arg->as<T>();
}

Results Call::itemByItem() {
  const std::string_view plain = name().substr(kForeachPrefix.size());
  Results values;
  for (size_t item = 0; item < node_.results.size(); ++item) {
    Node single{{}, std::string(plain), node_.args};
    for (NamedArg& named : single.args) {
      if (const auto* list = named.arg.as<Arg::List>()) named.arg = Arg(list->at(item));
    }
    Call call(single, scope_, graph_, context_);
    declineIf(call.out().has_value(), "an out");
    values.push_back(findRule(plain)->decompose(call).front());
    call.checkAllTaken();
  }
  taken_ = UINT64_MAX;
  return values;
}

Value Call::generate(Sizes shape, Expr element) const {
  return {graph_, {Kind::Generate, element->dtype, std::move(shape), {}, {element}}};
}

Value Call::tensor(std::string_view name) {
  const std::optional<Value> given = optionalTensor(name);
  if (!given) refuse(name);
  return *given;
}

std::optional<Value> Call::optionalTensor(std::string_view name) {
  const std::optional<Operand> given = optionalOperand(name);
  if (!given) return std::nullopt;
  if (given->isNumber) refuse(name);
  return given->value;
}

std::vector<std::optional<Value>> Call::optionalTensors(std::string_view name) {
  std::vector<std::optional<Value>> values;
  for (const Arg& item : takeAs<Arg::List>(name, {})) {
    if (!item.is<Ref>() && !item.is<None>()) refuse(name);
    values.push_back(item.is<Ref>() ? std::optional(*scope_.find(item.as<Ref>()->name)) : std::nullopt);
  }
  return values;
}

Results Call::tensors(std::string_view name) {
  Results values;
  for (const std::optional<Value>& value : optionalTensors(name)) {
    if (!value) refuse(name);
    values.push_back(*value);
  }
  if (values.empty()) refuse(name);
  return values;
}

std::optional<Value> Call::out() {
  const Arg* arg = node_.keyword("out");
  if (arg == nullptr) return std::nullopt;
  if (!arg->is<Ref>()) refuse("out");
  return *scope_.find(arg->as<Ref>()->name);
}

std::optional<Operand> Call::optionalOperand(std::string_view name) {
  const Arg* arg = take(name);
  if (arg == nullptr) return std::nullopt;
  if (const auto* ref = arg->as<Ref>()) return Operand{*scope_.find(ref->name)};
  const auto number = [&](DType dtype, Cell cell) { return Operand{generate({}, constant(dtype, cell)), true}; };
  if (const auto* value = arg->as<double>()) return number(DType::F64, realCell(*value));
  if (const auto* value = arg->as<int64_t>()) return number(DType::I64, *value);
  if (const auto* value = arg->as<bool>()) return number(DType::Bool, *value ? 1 : 0);
  refuse(name);
}

Operand Call::operand(std::string_view name) {
  const std::optional<Operand> given = optionalOperand(name);
  if (!given) refuse(name);
  return *given;
}

int64_t Call::integer(std::string_view name, std::optional<int64_t> fallback) {
  const bool isGiven = peek(name) != nullptr;
  const int64_t value = takeAs(name, fallback);
  // So that no arithmetic on sizes overflows.
  if (isGiven && (value < INT32_MIN || value > INT32_MAX)) refuse(name);
  return value;
}

Dims Call::integers(std::string_view name) {
  Dims values;
  if (const Arg* arg = take(name)) {
    forEachLeaf(*arg, [&](const Arg& item) {
      const auto* value = item.as<int64_t>();
      if (value == nullptr || *value < INT32_MIN || *value > INT32_MAX) refuse(name);
      values.push_back(*value);
    });
  }
  return values;
}

Sizes Call::sizes(std::string_view name) {
  const Dims given = integers(name);
  return {given.begin(), given.end()};
}

double Call::real(std::string_view name, std::optional<double> fallback) {
  if (nextIs<int64_t>(name)) return static_cast<double>(takeAs<int64_t>(name, {}));
  return nextIs<bool>(name) ? static_cast<double>(flag(name)) : takeAs(name, fallback);
}

bool Call::flag(std::string_view name, bool fallback) { return takeAs<bool>(name, fallback); }

std::string Call::text(std::string_view name, std::string_view fallback) {
  return takeAs<std::string>(name, std::string(fallback));
}

DType Call::dtype(std::optional<DType> fallback) {
  const DType given = takeAs("dtype", fallback);
  declineIf(isComplex(given), "complex tensors");
  return given;
}

int64_t Call::dim(int64_t rank, std::string_view name, std::optional<int64_t> fallback) {
  return fromFront(integer(name, fallback), rank);
}

Dims Call::dims(int64_t rank, std::string_view name) {
  const Arg* given = peek(name);
  // Some operators take that for all dimensions, and others for none.
  if (given != nullptr && given->is<Arg::List>() && given->as<Arg::List>()->empty() && rank > 0) refuse(name);
  Dims result = integers(name);
  for (int64_t& dim : result) dim = fromFront(dim, rank);
  return result.empty() || rank == 0 ? allDims(rank) : result;
}

}  // namespace tensift::compiler
