#include "minimizer/graph/reducer.h"

#include <algorithm>
#include <numeric>

#include "graph/ir/edit.h"
#include "graph/ir/function_rules.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/settings.h"
#include "graph/text/text.h"
#include "support/text.h"

namespace tensift {
namespace {

// 0, 1, -1, 2, -2, ...
int64_t integerWeight(int64_t value) {
  const int64_t bounded = std::clamp<int64_t>(value, -INT32_MAX, INT32_MAX);
  return (2 * std::abs(bounded)) + (bounded < 0 ? 1 : 0);
}

int64_t argWeight(const Arg& arg) {
  if (const auto* integer = arg.as<int64_t>()) return 1 + integerWeight(*integer);
  if (const auto* real = arg.as<double>()) return *real == 0 || *real == 1 ? 1 : 2;
  if (const auto* flag = arg.as<bool>()) return *flag ? 2 : 1;
  if (const auto* read = arg.as<ReadNumber>()) return 2 + integerWeight(INT64_MIN) + std::ssize(read->steps);
  if (const auto* list = arg.as<Arg::List>()) {
    return std::transform_reduce(list->begin(), list->end(), int64_t{1}, std::plus<>(), argWeight);
  }
  return arg.is<None>() ? 1 : 2;
}

int64_t attributeWeight(const Input& input) {
  const DType dtype = input.type.dtype;
  const std::array oddities{input.strides.has_value(),
                            input.offset != 0,
                            !input.shares.empty(),
                            input.range.has_value(),
                            input.values.has_value(),
                            dtype != DType::F32,
                            dtype != DType::F32 && dtype != DType::I64};
  const int64_t nonZeros = input.values ? std::ssize(*input.values) - std::ranges::count(*input.values, 0) : 0;
  const int64_t strides = input.strides ? std::reduce(input.strides->begin(), input.strides->end()) : 0;
  const auto flags = std::ranges::count_if(kInputFlags, [&](const InputFlag& flag) { return input.*flag.isSet; });
  return std::ranges::count(oddities, true) + flags + std::ssize(input.dynamicDims) + std::ssize(input.specials) +
         nonZeros + strides;
}

bool isWellFormed(const Graph& graph) {
  for (size_t call = 0; call < graph.callCount(); ++call) {
    const std::vector<Input> inputs = graph.inputsOfCall(call);
    const auto isFaulty = [&](const Input& input) { return !findInputFault(input, inputs).empty(); };
    if (std::ranges::any_of(inputs, isFaulty)) return false;
  }
  const auto isReturnedNumber = [&](const Input& input) {
    return input.isNumber && std::ranges::count(graph.outputs, input.name) > 0;
  };

  const auto isFaultyFunction = [](const Function& function) { return !findFunctionFault(function).empty(); };
  return !graph.outputs.empty() && std::ranges::none_of(graph.inputs, isReturnedNumber) &&
         std::ranges::none_of(graph.functions, isFaultyFunction);
}

}  // namespace

Complexity complexityOf(const Graph& graph) {
  int64_t extents = 0;
  int64_t arguments = 0;
  int64_t attributes = 0;
  forEachInput(graph, [&](const Input& input) {
    extents += std::reduce(input.type.shape.begin(), input.type.shape.end(), input.type.rank());
    attributes += attributeWeight(input);
  });
  int64_t nodes = std::ssize(graph.nodes);
  int64_t settings =
      std::ssize(graph.options) + std::ssize(graph.furtherCalls) +
      (graph.backward && !graph.cotangents.empty() ? 1 : 0) +
      std::ranges::count_if(allSettings(), [&](const Setting& setting) { return setting.isSet(graph); }) +
      std::ranges::count_if(graph.nodes, &Node::mutates);
  for (const Node& node : graph.nodes) {
    settings += node.mutates() && node.op != kPlainWrite ? 1 : 0;
    for (const NamedArg& named : node.args) arguments += argWeight(named.arg);
  }
  for (const Function& function : graph.functions) {
    nodes += std::ssize(function.nodes);
    settings += function.hasOutVariant ? 1 : 0;
  }
  return {nodes, settings, std::ssize(graph.outputs), std::ssize(graph.inputs), extents, arguments, attributes};
}

Reducer::Reducer(Graph graph, const Subject& subject)
    : subject_(&subject), best_(std::move(graph)), values_(subject.evaluate(best_).value_or(Values{})) {}

bool Reducer::attempt(Graph candidate) {
  if (std::ranges::any_of(candidate.nodes, [&](const Node& node) { return !findCallFault(node, candidate).empty(); }))
    return false;
  removeUnusedDeclarations(candidate);
  if (complexityOf(candidate) >= complexityOf(best_) || !isWellFormed(candidate)) return false;
  Graph anonymous = candidate;
  renumber(anonymous);
  if (!tried_.insert(stableHash(printGraph(anonymous))).second) return false;
  std::optional<Values> values = subject_->evaluate(candidate);
  if (!values || !subject_->stillFails(candidate)) return false;
  best_ = std::move(candidate);
  values_ = std::move(*values);
  ++gains_;
  subject_->onGain(best_);
  return true;
}

}  // namespace tensift
