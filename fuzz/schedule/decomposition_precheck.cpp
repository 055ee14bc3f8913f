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

// Eager's complaint about an invalid call, or else the kind of dtype.
uint32_t circumstanceOf(const Candidate& candidate) {
  if (candidate.isRejected && !candidate.features.empty()) return candidate.features.front();
  const std::vector<Input>& inputs = candidate.graph.inputs;
  return inputs.empty() ? 0 : static_cast<uint32_t>(info(inputs.front().type.dtype).category);
}

}  // namespace

// The 1st, the 8th, the 64th: one that the real compiler has cleared may yet be right for other arguments.
bool DecompositionPrecheck::isDue(const std::string& suspicion) {
  const uint64_t count = ++suspicions_[suspicion];
  return std::has_single_bit(count) && std::countr_zero(count) % 3 == 0;
}

void DecompositionPrecheck::weigh(Candidate& candidate, const PackResult& result) {
  const Graph& graph = candidate.graph;
  // Other operators are prechecked by the thousand. These get no test at all unless they are chosen.
  if (std::ranges::any_of(graph.nodes, isBeyondPrecheck)) {
    candidate.isSuspect = isDue(fmt::format("{} {}", graph.nodes.size(), graph.nodes.back().op));
    return;
  }
  candidate.isLowered = !result.lowered.empty() && !candidate.isRejected;
  if (!candidate.isRejected)
    candidate.features.insert(candidate.features.end(), result.lowered.begin(), result.lowered.end());
  const Outcome& outcome = result.outcomes.front();
  // Inductor restores the strides that a decomposition changes.
  if (!outcome.isBug() || (outcome.mismatch && outcome.mismatch->kind == Kind::Strides)) return;
  candidate.isSuspect =
      isDue(fmt::format("{} {} {}", graph.nodes[0].op, circumstanceOf(candidate), failureKey(outcome)));
  candidate.isLikelyToFail = true;
  candidate.mayCrash = outcome.failure.has_value();
}

}  // namespace tensift
