#pragma once

#include "graph/ir/graph.h"
#include "support/random.h"
#include "worker/worker_status.h"

namespace tensift {

// The edges of builtin whose smallest program has several operators. The least often reached of them mark where a
// rewrite has matched in part, so their programs are the parents to go on from. All that it knows outlives the worker.
class DeepEdges {
 public:
  explicit DeepEdges(WorkerStatus& status);

  // This is now the smallest program of these edges.
  void note(const Graph& graph, const std::vector<uint32_t>& edges);
  // Null if there is none. It lasts until the next call.
  const Graph* pick(Random& random);

 private:
  fs::path fileOf(uint32_t owner) const;

  EdgeRecords& records_;
  fs::path folder_;
  // The latest pick, and how often it is still to be picked.
  size_t edge_ = 0;
  int turns_ = 0;
  uint32_t owner_ = 0;
  Graph parent_;
};

}  // namespace tensift
