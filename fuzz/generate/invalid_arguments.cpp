#include "fuzz/generate/invalid_arguments.h"

#include <algorithm>

#include "fuzz/generate/inputs.h"
#include "graph/ir/edit.h"
#include "support/error.h"

namespace tensift {
namespace {

void breakArgument(Graph& graph, Random& random) {
  std::vector<Arg*> numbers;
  for (Node& node : graph.nodes) {
    for (NamedArg& named : node.args) {
      forEachLeaf(named.arg, [&](Arg& leaf) {
        if (leaf.is<int64_t>() || leaf.is<double>()) numbers.push_back(&leaf);
      });
    }
  }
  if (numbers.empty()) return;
  Arg& number = *random.pick(numbers);
  number = number.is<double>() ? Arg{random.oneOf({-1.0, 0.0, 7.0})} : Arg{random.oneOf<int64_t>({-9, -1, 0, 9})};
}

void replaceDType(Graph& graph, DType from, DType to) {
  for (Input& input : graph.inputs) {
    if (input.type.dtype == from && !input.isNumber) input = {input.name, {to, input.type.shape}, input.seed};
  }
}

void breakDTypes(Graph& graph, Random& random) {
  const DType from = random.pick(graph.inputs).type.dtype;
  replaceDType(graph, from, sampleOtherDType(random, kNoFilter));
}

void breakSize(Graph& graph, Random& random) {
  Input& input = random.pick(graph.inputs);
  if (input.type.shape.empty()) return;
  const int64_t from = random.pick(input.type.shape);
  replaceExtent(input, from, random.oneOf({int64_t{0}, from + 1}));
}

// Zero divisors, and indices out of range.
void breakIntegers(Graph& graph, Random& random) {
  for (Input& input : graph.inputs) {
    if (info(input.type.dtype).category != Category::Integer || input.values || !input.shares.empty()) continue;
    input.specials = {random.oneOf<Cell>({0, 100, info(input.type.dtype).lowest < 0 ? -100 : 0})};
  }
}

bool isRejected(const Graph& graph) {
  try {
    return runEager(graph).failure.has_value();
  } catch (const InputError&) {
    // Its result is one that tensift cannot hold.
    return false;
  }
}

template <typename Break>
std::optional<Graph> brokenBy(Graph graph, const Break& breakIt, const TrialHook& onTrial) {
  // These promise that their caller has checked.
  const auto trustsCaller = [](const Node& node) { return node.op.starts_with("_unsafe") || !node.callees().empty(); };
  if (graph.inputs.empty() || std::ranges::any_of(graph.nodes, trustsCaller)) return std::nullopt;
  graph.furtherCalls.clear();
  graph.backward = false;
  breakIt(graph);
  onTrial(graph);
  return isRejected(graph) ? std::optional(std::move(graph)) : std::nullopt;
}

}  // namespace

void injectInvalidArgument(Graph& graph, Random& random, const TrialHook& onTrial) {
  const auto breakIt = [&](Graph& whole) {
    random.oneOf({breakArgument, breakArgument, breakDTypes, breakDTypes, breakSize, breakIntegers})(whole, random);
  };
  if (std::optional<Graph> broken = brokenBy(graph, breakIt, onTrial)) graph = std::move(*broken);
}

std::optional<Graph> withRejectedDType(Graph graph, DType dtype, const TrialHook& onTrial) {
  const auto breakIt = [&](Graph& whole) { replaceDType(whole, whole.inputs.front().type.dtype, dtype); };
  return brokenBy(std::move(graph), breakIt, onTrial);
}

}  // namespace tensift
