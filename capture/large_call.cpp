#include "capture/large_call.h"

#include "capture/portable_graphs.h"
#include "capture/traced_graph.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/scaling.h"
#include "oracle/eager/eager.h"

namespace tensift {
namespace {

constexpr int64_t kElementsOfSmallInput = 1 << 16;
constexpr int64_t kMostElementsInAll = 2 * kMaxInputElements;

bool fits(const Graph& graph) {
  int64_t elements = 0;
  for (const Input& input : graph.inputs) {
    if (!findInputFault(input, graph.inputs).empty()) return false;
    elements += elementCount(input.type.shape);
  }
  return elements <= kMostElementsInAll;
}

std::optional<Graph> scaledDown(const Graph& graph, int64_t mostElements) {
  for (const int64_t unit : kWidthUnits) {
    Graph small = graph;
    scaleDown(small, unit, mostElements);
    if (fits(small) && !runEager(small).failure) return small;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Graph> graphsOfLargeCall(const WatchedCall& call) {
  const Json& told = call.event.at("trace");
  if (!told.contains("sampled") || !told["sampled"].contains("nodes")) return {};
  std::deque<WatchedCall> sampled{call};
  sampled.back().trace = tracedGraph(told["sampled"], call.event.at("cotangents")).graph;
  if (!sampled.back().trace) return {};
  const std::vector<Graph> forms = portableGraphs(sampled, Realism::Seeded);
  std::vector<Graph> graphs;
  for (const Graph& form : forms) {
    if (std::optional<Graph> small = scaledDown(form, kElementsOfSmallInput)) graphs.push_back(std::move(*small));
  }
  // The bug may need the real widths.
  for (Graph form : forms) {
    scaleDown(form, kWidthUnits.front(), kMaxInputElements);
    if (fits(form)) graphs.push_back(std::move(form));
  }
  return graphs;
}

}  // namespace tensift
