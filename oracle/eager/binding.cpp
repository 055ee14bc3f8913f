#include <ATen/ScalarOps.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "graph/ir/sizes.h"
#include "graph/text/lexer.h"
#include "oracle/eager/aten.h"
#include "oracle/eager/eager.h"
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

struct Parameter {
  std::string name;
  c10::TypePtr type;
  std::optional<c10::IValue> defaultValue;
  std::optional<int32_t> fixedLength;
  bool isKeywordOnly;
};

// A schema in little memory, since binding spends its time on cache misses.
struct Signature {
  c10::OperatorHandle op;
  OverloadFacts facts;
  size_t requiredCount = 0;
  std::vector<Parameter> parameters{};
};

Signature signatureOf(const c10::OperatorHandle& op) {
  static thread_local std::unordered_map<std::string, c10::TypePtr> sharedTypes;
  const c10::FunctionSchema& schema = op.schema();
  Signature signature{op,
                      {.isMutable = schema.is_mutable(),
                       .isView = schema.hasAnyAliasInfo() && !schema.is_mutable(),
                       .isPointwise = op.hasTag(at::Tag::pointwise),
                       .writesEach = schema.name().starts_with(fmt::format("aten::{}", kForeachPrefix)) &&
                                     schema.name().ends_with('_')}};
  for (const c10::Argument& argument : schema.arguments()) {
    const c10::TypePtr& type = sharedTypes.try_emplace(argument.real_type()->str(), argument.real_type()).first->second;
    signature.parameters.push_back(
        {argument.name(), type, argument.default_value(), argument.N(), argument.kwarg_only()});
    if (!argument.default_value()) ++signature.requiredCount;
  }
  return signature;
}

struct Candidates {
  std::vector<Signature> signatures;
  // The error for arguments that fit none, once it has been needed.
  std::string misfit;
};

Candidates& candidatesFor(const std::string& name) {
  static thread_local boost::unordered_flat_map<std::string, Candidates> known;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const auto overloads = atenOperators().find(name);
  if (overloads == atenOperators().end()) throw EagerError("ATen has no such operator");
  Candidates& candidates = known[name];
  std::ranges::transform(overloads->second, std::back_inserter(candidates.signatures), signatureOf);
  return candidates;
}

std::string describeMisfit(const std::vector<Signature>& signatures) {
  std::vector<std::string> schemas;
  for (const Signature& signature : signatures) {
    const c10::FunctionSchema& schema = signature.op.schema();
    if (!schema.overload_name().ends_with("out")) schemas.push_back(c10::toString(schema));
  }
  return fmt::format("the arguments fit none of {}", fmt::join(schemas, "; "));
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

  Arg valueOf(const ReadNumber& read) const {
    if (read.dim) {
      const auto size =
          sizeFrom(read, [&](const std::string& name, int64_t dim) { return tensors.at(name).size(dim); });
      if (!size) throw EagerError("a size divides by zero, or overflows");
      return {*size};
    }
    const at::Scalar item = tensors.at(read.tensor.name).item();
    if (item.isBoolean()) return {item.toBool()};
    return item.isIntegral(false) ? Arg{item.toLong()} : Arg{item.toDouble()};
  }

  std::optional<c10::IValue> tensor(const Arg& arg) const {
    if (const auto* ref = arg.as<Ref>()) return tensors.at(ref->name);
    const auto scalar = scalarOf(arg);
    if (scalar && wrapsNumbers) return at::native::wrapped_scalar_tensor(*scalar);
    return std::nullopt;
  }

  // Kernels check a list's element type, so it is built with the schema's own.
  std::optional<c10::IValue> list(const Arg& arg, const c10::TypePtr& element, size_t fixedLength) const {
    const auto* items = arg.as<Arg::List>();
    if (items == nullptr && (!arg.is<int64_t>() || fixedLength == 0)) return std::nullopt;
    const bool isSymInt = element->kind() == c10::TypeKind::SymIntType;
    c10::impl::GenericList result(isSymInt ? c10::TypePtr(c10::IntType::get()) : element);
    const size_t length = items != nullptr ? items->size() : fixedLength;
    result.reserve(length);
    for (size_t i = 0; i < length; ++i) {
      const auto converted = convert(items != nullptr ? (*items)[i] : arg, element, 1);
      if (!converted) return std::nullopt;
      result.push_back(*converted);
    }
    return result;
  }

  std::optional<c10::IValue> convert(const Arg& arg, const c10::TypePtr& type, size_t fixedLength) const {
    using c10::TypeKind;
    if (const auto* read = arg.as<ReadNumber>()) return convert(valueOf(*read), type, fixedLength);
    const auto* dtype = arg.as<DType>();
    switch (type->kind()) {
      case TypeKind::OptionalType:
        return arg.is<None>() ? std::optional(c10::IValue())
                              : convert(arg, type->containedTypes().front(), fixedLength);
      case TypeKind::ListType: return list(arg, type->containedTypes().front(), fixedLength);
      case TypeKind::TensorType: return tensor(arg);
      case TypeKind::IntType:
      case TypeKind::SymIntType: return boxed(arg.as<int64_t>());
      case TypeKind::FloatType:
        if (const auto scalar = scalarOf(arg)) return scalar->toDouble();
        return std::nullopt;
      case TypeKind::NumberType: return boxed(scalarOf(arg));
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

  bool bind(const Node& node, const Signature& signature, torch::jit::Stack& stack) const {
    if (node.args.size() < signature.requiredCount || node.args.size() > signature.parameters.size()) return false;
    stack.clear();
    stack.reserve(signature.parameters.size());
    size_t used = 0;
    for (const Parameter& parameter : signature.parameters) {
      const bool byPosition =
          !parameter.isKeywordOnly && stack.size() < node.args.size() && node.args[stack.size()].keyword.empty();
      const auto given = byPosition ? node.args.begin() + stack.size()
                                    : std::ranges::find(node.args, parameter.name, &NamedArg::keyword);
      const bool isGiven = given != node.args.end();
      std::optional<c10::IValue> value =
          isGiven ? convert(given->arg, parameter.type, parameter.fixedLength.value_or(wrapsNumbers ? 1 : 0))
                  : parameter.defaultValue;
      if (!value) return false;
      stack.push_back(std::move(*value));
      if (isGiven) ++used;
    }
    return used == node.args.size();
  }
};

}  // namespace

bool BoundCall::writes(size_t argument) const {
  const c10::AliasInfo* alias = op.schema().arguments()[argument].alias_info();
  return alias != nullptr && alias->isWrite();
}

BoundCall bindCall(const Node& node, const TensorsByName& tensors, bool inFloat64) {
  Candidates& candidates = candidatesFor(node.op);
  torch::jit::Stack stack;
  for (const bool wrapsNumbers : {false, true}) {
    const Binder binder{tensors, inFloat64, wrapsNumbers};
    for (const Signature& signature : candidates.signatures) {
      if (binder.bind(node, signature, stack)) return {signature.op, signature.facts, std::move(stack)};
    }
  }
  if (candidates.misfit.empty()) candidates.misfit = describeMisfit(candidates.signatures);
  throw EagerError(candidates.misfit);
}

bool hasInPlaceForm(std::string_view op) {
  const auto overloads = atenOperators().find(std::string(op) + '_');
  return overloads != atenOperators().end() &&
         (op.starts_with(kForeachPrefix) || !overloads->second.front().schema().returns().empty());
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
