#include "fuzz/schedule/deep_edges.h"

#include <algorithm>
#include <set>

#include "graph/ir/ordinary.h"
#include "graph/text/text.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kLeastOperators = 3;
constexpr int kTurnsInARow = 16;

}  // namespace

DeepEdges::DeepEdges(WorkerStatus& status) : records_(status.edges()), folder_(status.folder() / "deep") {}

fs::path DeepEdges::fileOf(uint32_t owner) const { return folder_ / std::to_string(owner); }

void DeepEdges::note(const Graph& graph, const std::vector<uint32_t>& edges) {
  if (edges.empty()) return;
  uint32_t owner = 0;
  if (graph.nodes.size() >= kLeastOperators && edgeCaseIn(graph).empty()) {
    const std::string text = printGraph(graph);
    owner = static_cast<uint32_t>(stableHash(text)) | 1U;
    writeFile(fileOf(owner), text);
  }
  std::set<uint32_t> earlier;
  for (const uint32_t edge : edges) earlier.insert(std::exchange(records_.owners[edge], owner));
  for (const uint32_t each : earlier) {
    if (each != 0 && std::ranges::count(std::span(records_.owners).first(records_.count), each) == 0)
      fs::remove(fileOf(each));
  }
}

const Graph* DeepEdges::pick(Random& random) {
  if (turns_-- <= 0 || records_.owners[edge_] == 0) {
    turns_ = kTurnsInARow;
    double least = INFINITY;
    for (size_t edge = 0; edge < records_.count; ++edge) {
      if (records_.owners[edge] == 0) continue;
      // By chance too, or an edge that takes many tries would wait until all rarer ones have had as many.
      const double key = records_.hits[edge] * random.unit();
      if (key < least) std::tie(least, edge_) = std::pair(key, edge);
    }
  }
  const uint32_t owner = records_.owners[edge_];
  if (owner == 0) return nullptr;
  // Or an edge that no mutant reaches again would be picked for ever.
  ++records_.hits[edge_];
  if (std::exchange(owner_, owner) != owner) parent_ = parseGraph(readFile(fileOf(owner)));
  return &parent_;
}

}  // namespace tensift
