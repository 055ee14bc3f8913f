#include <ATen/ScalarOps.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/lexer.h"
#include "oracle/aten.h"
#include "oracle/eager.h"
#include "support/text.h"

namespace tensift {
namespace {

using Overloads = std::vector<c10::OperatorHandle>;

// By "add" for all its overloads, and by "add.Tensor" for that one.
const std::unordered_map<std::string, Overloads>& atenOperators() {
  static const auto kIndex = [] {
    constexpr std::string_view kNamespace = "aten::";
    auto& dispatcher = c10::Dispatcher::singleton();
    std::vector<c10::OperatorName> names = dispatcher.getAllOpNames();
    std::ranges::sort(names, {}, &c10::OperatorName::overload_name);
    std::unordered_map<std::string, Overloads> index;
    for (const c10::OperatorName& name : names) {
      const auto handle = dispatcher.findSchema(name);
      if (!handle || !name.name.starts_with(kNamespace)) continue;
      const std::string base = name.name.substr(kNamespace.size());
      index[base].push_back(*handle);
      index[base + "." + (name.overload_name.empty() ? "default" : name.overload_name)].push_back(*handle);
    }
    return index;
  }();
  return kIndex;
}

std::optional<at::Scalar> scalarOf(const Arg& arg) {
  if (const auto* value = arg.as<double>()) return *value;
  if (const auto* value = arg.as<int64_t>()) return *value;
  if (const auto* value = arg.as<bool>()) return *value;
  return std::nullopt;
}

// An empty optional must not convert by itself: it would become an IValue that holds None.
template <typename Maybe>
std::optional<c10::IValue> boxed(const Maybe& value) {
  if (!value) return std::nullopt;
  return c10::IValue(*value);
}

std::optional<int64_t> positionAmong(std::span<const std::string_view> names, const Arg& arg) {
  const auto* symbol = arg.as<Symbol>();
  const auto found = symbol == nullptr ? names.end() : std::ranges::find(names, symbol->name);
  return found == names.end() ? std::nullopt : std::optional(found - names.begin());
}

struct Binder {
  const TensorsByName& tensors;
  bool inFloat64;
  // Lets a number stand for a tensor, or for a list of open length, as Python does when no overload takes it itself.
  bool wrapsNumbers;

  std::optional<c10::IValue> tensor(const Arg& arg) const {
    if (const auto* ref = arg.as<Ref>()) return tensors.at(ref->name);
    const auto scalar = scalarOf(arg);
    if (scalar && wrapsNumbers) return at::native::wrapped_scalar_tensor(*scalar);
    return std::nullopt;
  }

  // Kernels check a list's element type, so it is built with the schema's own.
  std::optional<c10::IValue> list(const Arg& arg, const c10::TypePtr& element, size_t fixedLength) const {
    const bool isSymInt = element->kind() == c10::TypeKind::SymIntType;
    c10::impl::GenericList result(isSymInt ? c10::TypePtr(c10::IntType::get()) : element);
    if (!arg.is<Arg::List>() && (!arg.is<int64_t>() || fixedLength == 0)) return std::nullopt;
    for (const Arg& item : arg.is<Arg::List>() ? *arg.as<Arg::List>() : Arg::List(fixedLength, arg)) {
      const auto converted = convert(item, element, 1);
      if (!converted) return std::nullopt;
      result.push_back(*converted);
    }
    return result;
  }

  std::optional<c10::IValue> convert(const Arg& arg, const c10::TypePtr& type, size_t fixedLength) const {
    using c10::TypeKind;
    const auto scalar = scalarOf(arg);
    const auto* dtype = arg.as<DType>();
    switch (type->kind()) {
      case TypeKind::OptionalType:
        return arg.is<None>() ? std::optional(c10::IValue()) : convert(arg, type->containedType(0), fixedLength);
      case TypeKind::ListType: return list(arg, type->containedType(0), fixedLength);
      case TypeKind::TensorType: return tensor(arg);
      case TypeKind::IntType:
      case TypeKind::SymIntType: return boxed(arg.as<int64_t>());
      case TypeKind::FloatType: return boxed(scalar ? std::optional(scalar->toDouble()) : std::nullopt);
      case TypeKind::NumberType: return boxed(scalar);
      case TypeKind::BoolType: return boxed(arg.as<bool>());
      case TypeKind::StringType: return boxed(arg.as<std::string>());
      case TypeKind::ScalarTypeType:
        if (dtype == nullptr) return std::nullopt;
        return scalarTypeOf(inFloat64 && isFloat(*dtype) ? cellType(*dtype) : *dtype);
      case TypeKind::MemoryFormatType: return boxed(positionAmong(kMemoryFormats, arg));
      case TypeKind::LayoutType: return boxed(positionAmong(kLayouts, arg));
      default: return std::nullopt;
    }
  }

  std::optional<torch::jit::Stack> bind(const Node& node, const c10::FunctionSchema& schema) const {
    torch::jit::Stack stack;
    size_t used = 0;
    for (const c10::Argument& parameter : schema.arguments()) {
      const bool byPosition =
          !parameter.kwarg_only() && stack.size() < node.args.size() && node.args[stack.size()].keyword.empty();
      const auto given = byPosition ? node.args.begin() + stack.size()
                                    : std::ranges::find(node.args, parameter.name(), &NamedArg::keyword);
      std::optional<c10::IValue> value = parameter.default_value();
      if (given != node.args.end()) {
        value = convert(given->arg, parameter.real_type(), parameter.N().value_or(wrapsNumbers ? 1 : 0));
        ++used;
      }
      if (!value) return std::nullopt;
      stack.push_back(std::move(*value));
    }
    return used == node.args.size() ? std::optional(std::move(stack)) : std::nullopt;
  }
};

}  // namespace

bool BoundCall::writes(size_t argument) const {
  const c10::AliasInfo* alias = op.schema().arguments()[argument].alias_info();
  return alias != nullptr && alias->isWrite();
}

BoundCall bindCall(const Node& node, const TensorsByName& tensors, bool inFloat64) {
  const auto overloads = atenOperators().find(node.op);
  if (overloads == atenOperators().end()) throw EagerError("ATen has no such operator");
  for (const bool wrapsNumbers : {false, true}) {
    for (const c10::OperatorHandle& op : overloads->second) {
      if (auto stack = Binder{tensors, inFloat64, wrapsNumbers}.bind(node, op.schema())) return {op, std::move(*stack)};
    }
  }
  std::vector<std::string> schemas;
  for (const c10::OperatorHandle& op : overloads->second) {
    if (!op.schema().overload_name().ends_with("out")) schemas.push_back(c10::toString(op.schema()));
  }
  throw EagerError(fmt::format("the arguments fit none of {}", fmt::join(schemas, "; ")));
}

bool hasInPlaceForm(std::string_view op) {
  const auto overloads = atenOperators().find(fmt::format("{}_", op));
  return overloads != atenOperators().end() && !overloads->second.front().schema().returns().empty();
}

bool hasOutForm(std::string_view op) {
  const auto isPublicOut = [](const c10::OperatorHandle& overload) {
    return overload.schema().argumentIndexWithName("out") && !overload.hasTag(at::Tag::generated);
  };
  return std::ranges::any_of(atenOperators().at(std::string(op)), isPublicOut);
}

void checkOperatorsExist(const Graph& graph) {
  const auto check = [](const Node& node) {
    if (atenOperators().contains(node.op) || !node.callees().empty()) return;
    std::vector<std::string> known;
    for (const auto& entry : atenOperators()) known.push_back(entry.first);
    std::ranges::sort(known);
    throw GraphError(node.position, fmt::format("unknown operator '{}'{}", node.op, suggestion(node.op, known)));
  };
  for (const Function& function : graph.functions) std::ranges::for_each(function.nodes, check);
  std::ranges::for_each(graph.nodes, check);
}

}  // namespace tensift
