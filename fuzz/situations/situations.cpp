#include "fuzz/situations/situations.h"

#include "fuzz/situations/rewrites.h"
#include "graph/ir/input_rules.h"

namespace tensift {
namespace {

// Steps come first, since a later row may depend on a write; and calls last, since they copy the inputs.
constexpr auto kSituations = std::to_array<Situation>({
    {"made operand", withMadeOperand, 0.2},
    {"identity step", withIdentityStep, 0.15},
    {"relaid value", withRelaidValue, 0.12},
    {"later write", withLaterWrite, 0.36},
    {"second write", withLaterWrite, 0.12},
    {"other outputs", withOtherOutputs, 0.25},
    {"odd layouts", withOddLayouts, 0.3},
    {"overlapping inputs", withOverlappingInputs, 0.15},
    {"backward", withBackward, 0.3},
    {"overwritten input", withOverwrittenInput, 0.15},
    {"frozen weights", withFrozenWeights, 0.04},
    {"subclass", withSubclass, 0.015},
    {"context", withContext, 0.05},
    {"options", withOptions, 0.07},
    {"symbolic sizes", withSymbolicSizes, 0.12},
    {"other size later", withOtherSizeLater, 0.03},
    {"other layout later", withOtherLayoutLater, 0.02},
    {"overlap later", withOverlapLater, 0.05},
    {"other number later", withOtherNumberLater, 0.06},
});

bool isAccepted(const Graph& graph, const Generation& generation) {
  for (size_t call = 0; call < graph.callCount(); ++call) {
    const std::vector<Input> inputs = graph.inputsOfCall(call);
    if (std::ranges::any_of(inputs, [&](const Input& input) { return !findInputFault(input, inputs).empty(); }))
      return false;
  }
  if (graph.outputs.empty() || graph.nodes.size() > generation.operators.value_or(SIZE_MAX) ||
      !generation.filter.admits(graph))
    return false;
  generation.onTrial(graph);
  for (size_t call = 0; call < graph.callCount(); ++call) {
    if (!acceptsCall(graph, call)) return false;
  }
  return true;
}

}  // namespace

std::span<const Situation> situations() { return kSituations; }

bool putInto(const Situation& situation, Graph& graph, const Generation& generation) {
  constexpr int kTries = 3;
  for (int tries = 0; tries < kTries; ++tries) {
    try {
      std::optional<Graph> changed = situation.rewrite(graph, generation);
      if (!changed) return false;
      if (!isAccepted(*changed, generation)) continue;
      graph = std::move(*changed);
      return true;
    } catch (const EagerError&) {
      continue;
    }
  }
  return false;
}

Graph withoutSituations(Graph graph) {
  Graph plain;
  std::tie(plain.functions, plain.nodes, plain.outputs) = std::tie(graph.functions, graph.nodes, graph.outputs);
  std::ranges::copy_if(graph.options, std::back_inserter(plain.options),
                       [](const NamedArg& option) { return option.keyword == kSharedRandomOption; });
  for (Input& input : graph.inputs) {
    std::tie(input.strides, input.offset, input.shares) = std::tuple(std::nullopt, 0, "");
    input.dynamicDims.clear();
    for (const InputFlag& flag : kInputFlags) input.*flag.isSet = false;
  }
  plain.inputs = std::move(graph.inputs);
  return plain;
}

void situate(Graph& graph, const Generation& generation, double scale) {
  std::optional<bool> isValid;
  for (const Situation& situation : kSituations) {
    if (!generation.random.chance(scale * situation.chance)) continue;
    // A call that is invalid on purpose has to stay so.
    if (!isValid) isValid = !graph.nodes.empty() && acceptsCall(graph, 0);
    if (*isValid) putInto(situation, graph, generation);
  }
}

}  // namespace tensift
