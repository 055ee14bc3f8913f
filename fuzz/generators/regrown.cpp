// A new program of a parent's operators and a few others. A mutant tries one new call of an operator that has reached
// something rare, and this tries several, also on each other's results.

#include "fuzz/generate/grow.h"
#include "fuzz/generate/settings.h"
#include "fuzz/generators/generator.h"

namespace tensift {
namespace {

constexpr int kTries = 24;

}  // namespace

std::optional<Graph> regrownProgram(const Generation& generation) {
  Random& random = generation.random;
  const Graph& parent = *generation.parent;
  const Graph settings = sampleSettings(random);
  SwarmConfig swarm = sampleSwarm(random, settings, generation.filter);
  std::vector<std::span<const Operator>> rows;
  for (int64_t others = random.below(2); others > 0; --others) rows.emplace_back(&swarm.pickOperator(random), 1);
  for (const Node& node : parent.nodes) {
    if (const Operator* op = findOperator(node.op)) rows.emplace_back(op, 1);
  }
  if (rows.empty()) return std::nullopt;
  swarm.families = std::move(rows);
  if (!parent.inputs.empty() && random.chance(0.5)) swarm.dtypes = {random.pick(parent.inputs).type.dtype};
  ProgramBuilder builder(random, std::move(swarm), settings, generation.onTrial, random.between(2, 6));
  for (int tries = 0; tries < kTries && !builder.isFull(); ++tries) growSomewhere(builder);
  if (builder.nodeCount() == 0) return std::nullopt;
  return builder.finish({});
}

}  // namespace tensift
