#include "fuzz/schedule/decomposition_precheck.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "graph/ops/catalogue.h"
#include "outcome/signature.h"

namespace tensift {
namespace {

// Tracing and functionalization treat these in ways of their own, and the precheck has neither.
bool isBeyondPrecheck(const Node& node) {
  const Operator* row = findOperator(node.op);
  return row == nullptr || row->family == "sparse";
}

}  // namespace

void DecompositionPrecheck::weigh(Candidate& candidate, const PackResult& result) {
  const Graph& graph = candidate.graph;
  if (std::ranges::any_of(graph.nodes, isBeyondPrecheck)) return;
  candidate.isLowered = !result.lowered.empty();
  if (!candidate.features.empty())
    candidate.features.insert(candidate.features.end(), result.lowered.begin(), result.lowered.end());
  const Outcome& outcome = result.outcomes.front();
  // Inductor restores the strides that a decomposition changes.
  if (!outcome.isBug() || (outcome.mismatch && outcome.mismatch->kind == Kind::Strides)) return;
  const int category =
      graph.inputs.empty() || outcome.eagerRejects ? -1 : static_cast<int>(info(graph.inputs[0].type.dtype).category);
  const uint64_t count = ++suspicions_[fmt::format("{} {} {}", graph.nodes[0].op, category, failureKey(outcome))];
  // The 1st, the 8th, the 64th: one that the real compiler has cleared may yet be right for other arguments.
  candidate.isSuspect = std::has_single_bit(count) && std::countr_zero(count) % 3 == 0;
  candidate.isLikelyToFail = true;
  candidate.mayCrash = outcome.failure.has_value();
}

}  // namespace tensift
