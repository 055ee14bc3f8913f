#include "triage/triage.h"

#include <fmt/format.h>

#include "minimizer/minimizer.h"
#include "reports/reports.h"
#include "support/text.h"
#include "triage/identify.h"

namespace tensift {
namespace {

// Heap corruption shows only now and then.
constexpr int kTries = 3;

// Eager's answer to a program, without what depends on its sizes and names.
std::string eagersAnswer(const Trace& trace) {
  return trace.failure ? failureKey(failedWith(Verdict::Invalid, *trace.failure)) : "";
}

}  // namespace

Triage::Triage(Store& store, SupervisedTarget& target, TriageListener listener)
    : store_(store), target_(target), listener_(std::move(listener)) {}

void Triage::submit(const Graph& graph, const Outcome& outcome) {
  if (!needsCulprit(outcome) && store_.countHit(identify(target_, graph, outcome))) return;
  pending_.push_back(store_.addPending(target_.spec(), graph, outcome));
  workOffPending();
}

void Triage::resume() {
  for (const Bug& bug : store_.bugs()) {
    if (bug.reduced || bug.target.options() != target_.spec().options()) continue;
    // Where it has stopped failing, the graph stays as it is.
    if (repeat(bug.graph, bug.outcome)) reduce(bug);
  }
  const std::vector<PendingFinding> stored = store_.pending(target_.spec());
  pending_.assign(stored.begin(), stored.end());
  workOffPending();
}

std::optional<Bug> Triage::minimizeAndStore(const Graph& graph, const Outcome& outcome) {
  std::optional<Bug> bug = confirm(graph, outcome, identify(target_, graph, outcome));
  if (bug) bug = reduce(*bug);
  workOffPending();
  return bug;
}

void Triage::workOffPending() {
  while (!pending_.empty()) {
    const PendingFinding finding = std::move(pending_.front());
    pending_.pop_front();
    listener_.onActivity("confirming a " + finding.outcome.label());
    const std::string signature = identify(target_, finding.graph, finding.outcome);
    std::optional<Bug> bug;
    if (!store_.countHit(signature)) bug = confirm(finding.graph, finding.outcome, signature);
    store_.removePending(finding.row);
    if (bug) reduce(*bug);
  }
  metOnTheWay_.clear();
}

std::optional<Outcome> Triage::repeat(const Graph& graph, const Outcome& original) {
  Outcome outcome = target_.run(graph);
  const std::string key = failureKey(outcome);
  if (key == failureKey(original)) return outcome;
  if (outcome.isBug() && metOnTheWay_.insert(key).second) {
    pending_.push_back(store_.addPending(target_.spec(), graph, outcome));
  }
  return std::nullopt;
}

std::optional<Bug> Triage::confirm(const Graph& graph, const Outcome& outcome, std::string signature) {
  target_.retire();
  // A hang has been tried twice already, and each try takes its whole limit.
  const int tries = outcome.verdict == Verdict::Timeout ? 1 : kTries;
  int repeats = 0;
  for (int attempt = 0; attempt < tries; ++attempt) repeats += repeat(graph, outcome) ? 1 : 0;
  if (repeats == 0) {
    listener_.onUnrepeatable();
    return std::nullopt;
  }
  Bug bug{std::move(signature),
          target_.spec(),
          target_.environment(),
          graph,
          outcome,
          std::ssize(graph.nodes),
          static_cast<double>(repeats) / tries};
  keep(bug);
  store_.countHit(bug.signature);
  return bug;
}

Bug Triage::reduce(Bug bug) {
  const auto announce = [&] {
    listener_.onActivity(fmt::format("minimizing a {}: {} of {}", bug.outcome.label(), bug.graph.nodes.size(),
                                     countOf(bug.opsBefore, "operator")));
  };
  announce();
  const Outcome original = bug.outcome;
  const std::string answer = eagersAnswer(target_.trace(bug.graph));
  // The target's PyTorch may accept what the bundled LibTorch does not. Then only the target can sift candidates.
  const bool oracleDissents = !answer.empty() && !original.eagerRejects && original.stage() != kEagerStage;
  Subject subject;
  subject.valuesMatter = needsCulprit(original) || original.stage() == kEagerStage;
  subject.evaluate = [&](const Graph& candidate) -> std::optional<Values> {
    Trace trace = target_.trace(candidate);
    return oracleDissents || eagersAnswer(trace) == answer ? std::optional(std::move(trace.values)) : std::nullopt;
  };
  subject.stillFails = [&](const Graph& candidate) {
    for (int attempt = 0; attempt < (bug.repeatRate < 1 ? kTries : 1); ++attempt) {
      const std::optional<Outcome> outcome = repeat(candidate, original);
      if (!outcome || outcome->eagerRejects != original.eagerRejects) continue;
      if (outcome->isFaint() && !bug.outcome.isFaint()) continue;
      bug.outcome = *outcome;
      return true;
    }
    return false;
  };
  subject.onGain = [&](const Graph& simpler) {
    bug.graph = simpler;
    keep(bug);
    announce();
  };
  minimize(bug.graph, subject);

  // Only the minimal graph says for certain which operator is at fault.
  const Bug provisional = store_.findBySignature(bug.signature).value_or(bug);
  bug.signature = identify(target_, bug.graph, bug.outcome);
  const std::optional<Bug> twin = store_.findBySignature(bug.signature);
  bug.reduced = true;
  keep(bug);
  if (provisional.signature != bug.signature && !provisional.reduced) {
    store_.merge(provisional.signature, bug.signature);
    fs::remove_all(store_.workdir().bug(provisional.id()).folder);
  } else if (!twin) {
    store_.countHit(bug.signature);
  }
  Bug stored = store_.findBySignature(bug.signature).value();
  if (!twin || !twin->reduced) listener_.onNewBug(stored);
  return stored;
}

void Triage::keep(const Bug& bug) {
  const std::optional<Bug> stored = store_.findBySignature(bug.signature);
  const bool isWorse =
      stored && stored->reduced && (!bug.reduced || bug.graph.nodes.size() > stored->graph.nodes.size());
  if (isWorse) return;
  // The files first, so that no stored bug is without them.
  writeBugFiles(store_.workdir(), bug);
  store_.save(bug);
}

}  // namespace tensift
