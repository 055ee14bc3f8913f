#pragma once

#include "graph/ir/source_map.h"
#include "support/random.h"
#include "targets/supervised_target.h"

namespace tensift {

// What a user's script compiles or exports, for `fuzz --from`. Its weights are seeded look-alikes.
struct Model {
  std::vector<Graph> graphs;
  SourceMap source;
};

// The generator `model`: connected parts of a model, at other sizes and with other values and options.
class ModelParts {
 public:
  // `eager` only traces.
  ModelParts(const Model& model, SupervisedTarget& eager);

  // Nothing if eager rejects this try.
  std::optional<Graph> sample(Random& random);

 private:
  const Model& model_;
  SupervisedTarget& eager_;
  // By graph.
  std::vector<Values> values_;
};

}  // namespace tensift
