#include "triage/suspects.h"

#include "graph/edit.h"

namespace tensift {
namespace {

// Each check that bears a suspicion out earns this many unchecked findings, and each that does not costs twice as many.
constexpr int kTrustPerCheck = 3;

}  // namespace

bool Suspects::explain(const Store& store, const TargetSpec& target, const Graph& graph, const Outcome& outcome) {
  underCheck_.clear();
  // With one operator there is nothing to find out.
  if (!needsCulprit(outcome) || graph.nodes.size() == 1) return false;
  Graph slice = graph;
  if (outcome.mismatch && !outcome.eagerRejects && outcome.mismatch->slot.role == Slot::Role::Output &&
      outcome.mismatch->slot.index < graph.outputs.size()) {
    slice.outputs = {graph.outputs[outcome.mismatch->slot.index]};
    removeDeadCode(slice);
  }
  for (const Node& node : slice.nodes) {
    const std::string signature = signatureOf(target.name, outcome, node.baseName());
    if (!store.findBySignature(signature)) continue;
    Record& record = records_[signature];
    if (record.assumed < kTrustPerCheck * (record.right - (2 * record.wrong))) {
      ++record.assumed;
      return true;
    }
    underCheck_.push_back(signature);
  }
  return false;
}

void Suspects::noteAnswer(bool wasRepeat) {
  for (const std::string& signature : underCheck_)
    ++(wasRepeat ? records_[signature].right : records_[signature].wrong);
  underCheck_.clear();
}

}  // namespace tensift
