// A program that has reached something new, with a few changes or with a run of another's operators put in.

#include "fuzz/generators/generator.h"
#include "fuzz/mutate/mutators.h"

namespace tensift {

std::optional<Graph> mutantsProgram(const Generation& generation) {
  constexpr double kSpliceRate = 0.2;
  Random& random = generation.random;
  if (generation.donor != nullptr && random.chance(kSpliceRate))
    return splice(*generation.parent, *generation.donor, random, generation.onTrial, generation.filter);
  Graph graph = mutate(*generation.parent, random.pick(mutators()), random, generation.onTrial, generation.filter);
  // One change mostly leaves a bug as it is.
  for (int more = random.oneOf({0, 0, 1, 2}); more > 0; --more)
    graph = mutate(graph, random.pick(mutators()), random, generation.onTrial, generation.filter);
  return graph;
}

}  // namespace tensift
