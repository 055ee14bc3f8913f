#include "fuzz/generators/generator.h"

#include <fmt/format.h>
#include "fuzz/generators/names.h"
#include "fuzz/generators/random.h"
#include "fuzz/situations/situations.h"
#include "support/error.h"

namespace tensift {

std::optional<Graph> tryGenerator(size_t generator, const Generation& generation) {
  static constexpr std::array kFunctions{
#define GENERATOR(name, ...) name##Program,
#include "fuzz/generators/generators.def"
#undef GENERATOR
  };
  try {
    std::optional<Graph> graph = kFunctions.at(generator)(generation);
    if (!graph || graph->outputs.empty() || !generation.filter.admits(*graph)) return std::nullopt;
    situate(*graph, generation, generators()[generator].situations * generation.target.shareOfSituations);
    if (!onlyReadsWeights(*graph)) return std::nullopt;
    return graph;
  } catch (const EagerError&) {
    return std::nullopt;
  }
}

Graph generateSample(const SampleOrders& orders, const TrialHook& onTrial) {
  constexpr int kTries = 1000;
  constexpr size_t kOperatorsOfParent = 6;
  const size_t generator = generatorNumber(orders.generator);
  Random random(orders.seed);
  Generation generation{random, onTrial, orders.filter, std::nullopt, orders.seed >> 32U};
  if (orders.operators > 0) generation.operators = orders.operators;
  std::optional<Graph> parent;
  if (generators()[generator].needsParents) {
    parent = generateProgram(random, generation.operators.value_or(kOperatorsOfParent), onTrial, orders.filter);
    generation.parent = &*parent;
  }
  for (int tries = 0; tries < kTries; ++tries, ++generation.position) {
    if (!orders.patterns.empty()) generation.pattern = &random.pick(orders.patterns);
    std::optional<Graph> graph = tryGenerator(generator, generation);
    if (!graph) continue;
    orders.filter.setOptionsOf(*graph);
    return *graph;
  }
  throw InputError(
      fmt::format("{} makes no program of just these operators and dtypes; allow more of either", orders.generator));
}

}  // namespace tensift
