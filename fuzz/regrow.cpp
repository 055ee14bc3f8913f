#include "fuzz/regrow.h"

#include "fuzz/generator.h"
#include "fuzz/settings.h"

namespace tensift {
namespace {

constexpr int kTries = 24;

}  // namespace

std::optional<Graph> regrow(const Graph& parent, Random& random, const TrialHook& onTrial, const Aim& aim) {
  const Graph settings = sampleSettings(random);
  Policy policy = samplePolicy(random, settings, aim);
  std::vector<std::span<const Operator>> rows;
  for (int64_t others = random.below(2); others > 0; --others) rows.emplace_back(&policy.pickOperator(random), 1);
  for (const Node& node : parent.nodes) {
    if (const Operator* op = findOperator(node.op)) rows.emplace_back(op, 1);
  }
  if (rows.empty()) return std::nullopt;
  policy.families = std::move(rows);
  if (!parent.inputs.empty() && random.chance(0.5)) policy.dtypes = {random.pick(parent.inputs).type.dtype};
  try {
    ProgramBuilder builder(random, std::move(policy), settings, onTrial, random.between(2, 6));
    for (int tries = 0; tries < kTries && !builder.isFull(); ++tries) growSomewhere(builder);
    if (builder.nodeCount() == 0) return std::nullopt;
    Graph graph = builder.finish({});
    return aim.admits(graph) ? std::optional(std::move(graph)) : std::nullopt;
  } catch (const EagerError&) {
    return std::nullopt;
  }
}

}  // namespace tensift
