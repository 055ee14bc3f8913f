// A bug's program with one half of its cause changed: other operators in the same situation, or the same operators in
// other situations. A fix often covers only the case that was reported.

#include "fuzz/generate/sequence.h"
#include "fuzz/mutate/mutators.h"
#include "fuzz/situations/situations.h"
#include "graph/text/text.h"

namespace tensift {

std::optional<Graph> variantsProgram(const Generation& generation) {
  constexpr double kTimesTheUsualSituations = 1.5;
  const Graph& bug = *generation.parent;
  Random& random = generation.random;
  Graph graph = bug;
  if (random.chance(0.4)) {
    graph = withoutSituations(std::move(graph));
    if (!acceptsCall(graph, 0)) return std::nullopt;
    situate(graph, generation, kTimesTheUsualSituations);
  } else {
    for (int changes = random.oneOf({1, 1, 2}); changes > 0; --changes) {
      graph = mutateBy("swap-operator swap-operator swap-operator compute-operand insert-before insert-after", graph,
                       swarmAround(bug, generation), random, generation.onTrial);
    }
  }
  return printGraph(graph) == printGraph(bug) ? std::nullopt : std::optional(graph);
}

}  // namespace tensift
