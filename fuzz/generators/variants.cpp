// A bug's program, or one that has reached something new, with one half changed: other operators in the same situation,
// or the same operators in other situations. A fix often covers only the case that was reported.

#include "fuzz/generate/sequence.h"
#include "fuzz/mutate/mutators.h"
#include "fuzz/situations/situations.h"
#include "graph/text/text.h"

namespace tensift {

std::optional<Graph> variantsProgram(const Generation& generation) {
  constexpr double kTimesTheUsualSituations = 1.5;
  const Graph& parent = *generation.parent;
  Random& random = generation.random;
  Graph graph = parent;
  if (random.chance(0.5)) {
    graph = withoutSituations(std::move(graph));
    if (!acceptsCall(graph, 0)) return std::nullopt;
    situate(graph, generation, kTimesTheUsualSituations);
  } else {
    for (int changes = random.oneOf({1, 1, 2}); changes > 0; --changes) {
      graph = mutateBy("swap-operator swap-operator swap-operator compute-operand insert-before insert-after", graph,
                       swarmAround(parent, generation), random, generation.onTrial);
    }
  }
  return printGraph(graph) == printGraph(parent) ? std::nullopt : std::optional(graph);
}

}  // namespace tensift
