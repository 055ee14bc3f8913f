#pragma once

#include "graph/ir/outline.h"
#include "support/random.h"
#include "targets/supervised_target.h"

namespace tensift {

struct NodeOfModel {
  size_t outline = 0;
  size_t node = 0;

  const Node& in(const Model& model) const { return model.outlines[outline].graph.nodes[node]; }
};

// The layers of a model repeat each other. So nodes count as one operator if line, name and operand types are the same.
std::vector<std::vector<NodeOfModel>> differentOperatorsOf(const Model& model);

SourceMap sourceOf(const Graph& part, const Model& model);

// The generator `model`: connected parts of a model, scaled down, at other sizes and with other values and options.
class ModelParts {
 public:
  // `eager` only traces.
  ModelParts(const Model& model, SupervisedTarget& eager);

  // Each operator has its turn before any has another. Nothing if eager rejects all parts tried around this one.
  std::optional<Graph> sample(Random& random);

 private:
  std::optional<Graph> partAround(NodeOfModel first, size_t count, bool isVaried, Random& random);

  const Model& model_;
  SupervisedTarget& eager_;
  std::vector<std::vector<NodeOfModel>> operators_;
  // A node's place among those, by its first result.
  std::map<std::string, size_t> kinds_;
  // The operators that have been in no part of this turn.
  std::vector<size_t> due_;
  // By outline and node.
  std::vector<std::vector<std::vector<size_t>>> neighbours_;
};

}  // namespace tensift
