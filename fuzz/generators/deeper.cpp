// An ordinary program that has reached something new, with one everyday operator more or less. A rewrite of several
// operators is met one step at a time, and a mutant's operator is too seldom the next step.

#include "fuzz/generate/sequence.h"
#include "fuzz/mutate/mutators.h"

namespace tensift {

std::optional<Graph> deeperProgram(const Generation& generation) {
  constexpr std::string_view kSteps =
      "compute-operand compute-operand compute-operand insert-after insert-after insert-before branch rewire rewire "
      "swap-operator change-argument nearly-duplicate apply-again insert-write";
  const Graph& parent = *generation.parent;
  // The shorter the parent, the likelier that a step lands where it matters.
  const bool shortens = generation.random.chance(std::min(0.8, static_cast<double>(parent.nodes.size()) / 16));
  return mutateBy(shortens ? "delete" : kSteps, parent, swarmAround(parent, generation), generation.random,
                  generation.onTrial);
}

}  // namespace tensift
