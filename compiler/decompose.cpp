#include <algorithm>
#include <unordered_map>

#include "compiler/compiler.h"
#include "compiler/errors.h"
#include "compiler/passes.h"
#include "compiler/rules.h"

namespace tensift::compiler {
namespace {

const std::unordered_map<std::string_view, Decomposition>& allRules() {
  static const auto kRules = [] {
    std::unordered_map<std::string_view, Decomposition> all;
    for (const Rules& rules : {pointwiseRules(), reductionRules(), movementRules(), productRules()}) {
      all.insert(rules.begin(), rules.end());
    }
    return all;
  }();
  return kRules;
}

const Decomposition& decompositionOf(const Node& node) {
  const auto rule = allRules().find(node.baseName());
  if (rule != allRules().end()) return rule->second;
  if (node.op.find("sparse") != std::string::npos) throw Unsupported("sparse tensors (" + node.op + ")");
  throw Unsupported("the operator " + node.op);
}

void declineUnlessPlain(DType dtype) {
  if (isComplex(dtype) || isStorageOnly(dtype)) throw Unsupported("tensors of " + std::string(info(dtype).name));
}

void declineOddOperands(const Node& node, const std::vector<Input>& inputs) {
  for (const NamedArg& named : node.args) {
    if (const auto* dtype = named.arg.as<DType>()) declineUnlessPlain(*dtype);
  }
  forEachRef(node, [&](const Ref& ref) {
    const auto input = std::ranges::find(inputs, ref.name, &Input::name);
    if (input == inputs.end()) return;
    if (input->isNumber) throw Unsupported("numbers as inputs");
    if (input->type.sparse) throw Unsupported("sparse tensors");
    declineUnlessPlain(input->type.dtype);
  });
}

}  // namespace

bool hasRuleFor(std::string_view op) { return allRules().contains(op); }

PrimitiveGraph decompose(const Graph& graph, const std::vector<Input>& inputs, const std::vector<Sizes>& inputShapes,
                         const FaultSet& faults) {
  if (graph.backward) throw Unsupported("gradients");
  if (graph.autocast) throw Unsupported("autocast");
  PrimitiveGraph result;
  Scope scope;
  for (size_t i = 0; i < inputs.size(); ++i) {
    scope.emplace(inputs[i].name, Value(result, {primitive::Argument{i}, inputs[i].type.dtype, inputShapes[i]}));
  }
  for (const Node& node : graph.nodes) {
    try {
      const Decomposition& decomposition = decompositionOf(node);
      declineOddOperands(node, inputs);
      Call call(node, scope, result, faults);
      const std::vector<Value> values = decomposition(call).values;
      call.declineUntakenArguments();
      require(values.size() == node.results.size(), "a decomposition gives as many results as its operator");
      for (size_t i = 0; i < values.size(); ++i) scope.emplace(node.results[i], values[i]);
    } catch (Unsupported& refusal) {
      refusal.node = &node - graph.nodes.data();
      throw;
    }
  }
  for (const std::string& name : graph.outputs) {
    declineUnlessPlain(scope.at(name).dtype());
    result.outputs.push_back(scope.at(name).id());
  }
  return result;
}

}  // namespace tensift::compiler
