#include "capture/portable_graphs.h"

#include <set>

#include "capture/traced_graph.h"
#include "graph/ir/edit.h"
#include "graph/text/text.h"

namespace tensift {
namespace {

// A few integers are more likely indices or sizes than data.
constexpr size_t kMaxKeptIntegers = 64;
constexpr size_t kMaxRealCells = 1 << 20;

Graph withValues(const WatchedCall& call, Realism realism) {
  Graph graph = *call.trace;
  const std::set<std::string> weights = call.event.at("weights");
  const auto isWeight = [&](const Input& owner) {
    const auto isOne = [&](const Input& input) {
      return weights.contains(input.name) && (input.name == owner.name || input.shares == owner.name);
    };
    return std::ranges::any_of(graph.inputs, isOne);
  };
  for (Input& input : graph.inputs) {
    if (!input.values) continue;
    const size_t cells = input.values->size();
    const bool staysReal = realism == Realism::FewIntegers ? !isFloat(input.type.dtype) && cells <= kMaxKeptIntegers
                                                           : realism != Realism::Seeded && cells <= kMaxRealCells;
    if (staysReal && (realism == Realism::RealWeights || !isWeight(input))) continue;
    const std::vector<Cell> real = std::move(*input.values);
    disguise(input, real);
  }
  return graph;
}

// The plain sum of the outputs, in place of the script's own cotangents.
Graph withoutCotangents(Graph graph, size_t count) {
  for (size_t i = count; i-- > 0;) {
    graph.outputs[i] = graph.nodes.back().operands().front();
    graph.nodes.pop_back();
  }
  return graph;
}

std::string skeletonOf(Graph graph) {
  for (Input& input : graph.inputs) input = {input.name, {}};
  return printGraph(graph);
}

// Nothing unless the earlier calls ran the same operators with the same arguments.
std::optional<Graph> asSequence(const std::deque<WatchedCall>& calls, Realism realism) {
  const Graph last = withValues(calls.back(), realism);
  std::optional<Graph> sequence;
  for (const WatchedCall& call : calls) {
    if (!call.trace) continue;
    Graph graph = withValues(call, realism);
    if (skeletonOf(graph) != skeletonOf(last)) continue;
    if (sequence) {
      sequence->furtherCalls.push_back(std::move(graph.inputs));
    } else {
      sequence = std::move(graph);
    }
  }
  return sequence->furtherCalls.empty() ? std::nullopt : sequence;
}

}  // namespace

std::vector<Graph> portableGraphs(const std::deque<WatchedCall>& calls, Realism most) {
  const WatchedCall& call = calls.back();
  if (!call.trace || call.trace->nodes.empty()) return {};
  std::vector<Graph> graphs;
  std::set<std::string> texts;
  const auto add = [&](Graph graph) {
    removeUnusedDeclarations(graph);
    if (texts.insert(printGraph(graph)).second) graphs.push_back(std::move(graph));
  };
  for (const Realism realism : {Realism::Seeded, std::min(most, Realism::FewIntegers), most}) {
    const Graph graph = withValues(call, realism);
    if (call.isBackward()) add(withoutCotangents(graph, call.event["cotangents"].size()));
    add(graph);
    if (std::optional<Graph> sequence = asSequence(calls, realism)) add(std::move(*sequence));
  }
  return graphs;
}

}  // namespace tensift
