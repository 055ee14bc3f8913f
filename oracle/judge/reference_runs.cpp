#include "oracle/judge/reference_runs.h"

#include <algorithm>

#include "graph/ir/edit.h"
#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

// It may update its running statistics, though its schema does not say that it writes.
bool isNorm(const Node& node) { return node.op.find("_norm") != std::string::npos; }

}  // namespace

const RunResult& ReferenceRuns::run(Variation::Mode mode, size_t number) {
  using enum Variation::Mode;
  // One of each strength of perturbation.
  constexpr size_t kLimitedRuns = 4;
  constexpr size_t kMaxCellsKept = 1 << 27;
  if (mode == Perturbed) perturbedSoFar_.insert(number);
  if (repeatsRuns_) number %= kLimitedRuns;
  if (const auto done = runs_.find({mode, number}); done != runs_.end()) return done->second;
  // Each of these builds on what the earlier ones have written down.
  if (mode == Float64) baseline();
  if (mode == Perturbed) float64();
  if (mode == Scrambled) perturbAll();
  RunResult result = rerun_(graph_, {mode, number, &unspecified_});
  for (const Observation& observation : result.observations) cellsKept_ += observation.tensor.cells.size();
  const bool isKept = mode < Perturbed || repeatsRuns_ || cellsKept_ <= kMaxCellsKept;
  return (isKept ? runs_[{mode, number}] : passing_) = std::move(result);
}

void ReferenceRuns::perturbAll() {
  for (size_t number = 0; number < kPerturbedRuns; ++number) {
    if (!perturbedSoFar_.contains(number)) perturbed(number);
  }
}

bool ReferenceRuns::anyRerun(const std::function<bool(const RunResult&)>& test) {
  for (size_t number = 0; number < kPerturbedRuns + kScrambledRuns; ++number) {
    if (test(number < kPerturbedRuns ? perturbed(number) : scrambled(number - kPerturbedRuns))) return true;
  }
  return false;
}

bool ReferenceRuns::refusesBackward() const {
  if (graph_.backward || std::ranges::none_of(graph_.inputs, &Input::requiresGrad)) return false;
  Graph differentiated = graph_;
  differentiated.backward = true;
  const std::optional<Failure> failure = rerun_(differentiated, {}).failure;
  return failure && failure->message != kNothingToDifferentiate && !rerun_(graph_, {}).failure;
}

std::vector<const Node*> ReferenceRuns::nodesBehind(const Slot& slot) const {
  const auto mayUpdate = [&](const Node& node) {
    return slot.role == Slot::Role::InputAfter && isNorm(node) &&
           std::ranges::count(node.operands(), graph_.inputs[slot.index].name) > 0;
  };
  // A write can reach any value through a view, and a gradient passes through the whole graph.
  const bool dependsOnAll =
      graph_.mutates() || slot.role == Slot::Role::Gradient || std::ranges::any_of(graph_.nodes, mayUpdate);
  const NameSet names = slot.role == Slot::Role::Output ? ancestorsOf(graph_, {graph_.outputs[slot.index]}) : NameSet{};
  std::vector<const Node*> nodes;
  for (const Node& node : graph_.nodes) {
    const auto isBehind = [&](const std::string& name) { return names.contains(name); };
    if (dependsOnAll || std::ranges::any_of(node.results, isBehind)) nodes.push_back(&node);
  }
  return nodes;
}

unsigned ReferenceRuns::traitsBehind(const Slot& slot) const {
  // Gradients add up even where the program only moves data.
  unsigned traits = slot.role == Slot::Role::Gradient ? kRounds : kExact;
  for (const Node* node : nodesBehind(slot)) traits |= traitsOf(*node);
  return traits;
}

bool ReferenceRuns::hasHalvesBehind(const Slot& slot) {
  baseline();
  return std::ranges::any_of(nodesBehind(slot), [&](const Node* node) { return unspecified_.givesHalves(*node); });
}

const Node* ReferenceRuns::unspecifiedOperatorBehind(const Slot& slot) {
  perturbAll();
  const std::vector<const Node*> nodes = nodesBehind(slot);
  const auto open = std::ranges::find_if(nodes, [&](const Node* node) { return unspecified_.isUnspecified(*node); });
  return open == nodes.end() ? nullptr : *open;
}

std::optional<RunResult> ReferenceRuns::withTiesAsIn(const Slot& slot, const Tensor& compiled) {
  if (slot.role != Slot::Role::Output || graph_.mutates()) return std::nullopt;
  const std::vector<const Node*> nodes = nodesBehind(slot);
  if (nodes.empty()) return std::nullopt;
  const Node& node = *nodes.back();
  const unsigned own = traitsOf(node);
  const unsigned all = traitsBehind(slot);
  const bool isIndices = node.results.back() == graph_.outputs[slot.index] && findOperator(node.op) != nullptr &&
                         (node.results.size() > 1 || (own & kIndicesOnly) != 0);
  if (!isIndices || (own & (kTies | kCountsTies)) != kTies || (all & (kRandom | kReadsStorage)) != 0 ||
      unspecifiedOperatorBehind(slot) != &node)
    return std::nullopt;
  const ClaimedIndices claimed{node.results.back(), compiled, (all & (kRounds | kComposite | kCasts)) != 0};
  return rerun_(graph_, {.mode = Variation::Mode::Baseline, .claimed = &claimed});
}

const Node* ReferenceRuns::overlappingWrite() {
  if (graph_.mutates() || std::ranges::any_of(graph_.nodes, isNorm)) baseline();
  return unspecified_.overlappingWrite();
}

}  // namespace tensift
