#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "store/priority.h"
#include "store/store.h"
#include "targets/supervised_target.h"
#include "triage/hit_counter.h"

namespace tensift {

struct ReductionCost {
  int runs = 0;
  double seconds = 0;
};

struct TriageListener {
  // What is being done, in a few words.
  std::function<void(const std::string&)> onActivity = [](const std::string&) {};
  // A bug with a new signature is minimal and stored.
  std::function<void(const Bug&)> onNewBug = [](const Bug&) {};
  // A fresh worker did not repeat a finding.
  std::function<void()> onUnrepeatable = [] {};
  // The baseline fails on a finding too.
  std::function<void()> onNoRegression = [] {};
  // The failure that was asked about, before anything is done to it.
  std::function<void(const Outcome&)> onFailure = [](const Outcome&) {};
  std::function<void(const ReductionCost&)> onReduced = [](const ReductionCost&) {};
};

struct TriageManner {
  // Workers for one reduction. Zero leaves it to the size of the graph.
  size_t jobs = 1;
  // The program was captured from a script. Then its names mean nothing, and somebody is waiting for the answer, so
  // other failures that are met on the way stay queued for a campaign.
  bool isCaptured = false;
  // A bug is stored once it is confirmed, and the rest waits for `workOnBacklog`.
  bool postpones = false;
  // Only a failure on a program that this build gets right counts.
  std::optional<TargetSpec> baseline{};
  std::optional<Provenance> provenance{};
  // The script that a graph was captured from, in case only that makes a repro which fails.
  std::optional<Bug> script{};
  // Of the values of the graphs that it is given.
  SourceMap source{};
};

// What became of a finding.
enum class TriageResult { Nothing, New, Repeat, Unrepeatable, NoRegression, Postponed };

// Into the store and the report, if the store still has the bug.
void saveBisection(Store& store, const Bug& bug);

// What every failure goes through: confirm, minimize, bisect, store, report. Each step is in the store before the next
// begins, so an interrupt loses nothing.
class Triage {
 public:
  Triage(Store& store, SupervisedTarget& target, TriageListener listener, TriageManner manner = {});

  // For a campaign's findings, of which most only repeat a stored bug.
  TriageResult submit(const Graph& graph, const Outcome& outcome, const std::string& generator);
  // Hits reach the store once a second, and with this.
  void flushHits() { hits_.flush(); }
  // Of the bug that the last new finding has become.
  Priority latestPriority() const { return latestPriority_; }
  // Minimizes or explains the bug that matters most, or else confirms a minor finding: a likely repeat, or one of the
  // lower classes. Without `withMinor`, those and bugs of low priority are left alone. False if none is left.
  bool workOnBacklog(bool withMinor = true);
  // So that what is wrong with it is said at once.
  void startBaseline();
  // Finishes what an earlier campaign on the same target left undone, and sees whether fixed bugs are back.
  void resume();
  // Both minimize even if the bug is known, and take the target's worker for fresh. They give the bug as stored, or
  // nothing if it does not repeat.
  std::optional<Bug> minimizeAndStore(const Graph& graph, const Outcome& outcome);
  std::optional<Bug> minimizeAndStore(const Script& script, const Outcome& outcome,
                                      const std::vector<std::string>& operators);

 private:
  TriageResult workOff(const PendingFinding& finding);
  void workOffPending();
  // Whether it has.
  bool postpone(const PendingFinding& finding);
  bool confirmMinor();
  bool isRegression(const Graph& graph, const Outcome& outcome);
  std::optional<Bug> finish(Bug bug);
  bool standsUpToAllReruns(const Bug& bug);
  bool confirm(Bug& bug);
  void lookForReturn(const Bug& bug);
  void goOnWith(Bug bug);
  Bug reduce(Bug bug);
  // False if its time ran out.
  bool shrink(Bug& bug);
  void explain(Bug& bug);
  // Whether it fails the same way. Another bug is queued.
  bool repeats(const Bug& bug);
  void queue(const Graph& graph, const Outcome& outcome);
  void keep(Bug bug);

  Store& store_;
  SupervisedTarget& target_;
  TriageListener listener_;
  TriageManner manner_;
  std::unique_ptr<SupervisedTarget> baseline_;
  HitCounter hits_;
  std::deque<PendingFinding> pending_;
  // With their generators, by size. There are many, and most turn out to be repeats.
  std::multimap<size_t, std::pair<PendingFinding, std::string>> minor_;
  size_t minorSteps_ = 0;
  // Signatures.
  std::set<std::string> backlog_;
  std::string collectedEnvironment_;
  // Of the finding in hand, and so of what is met while it is reduced.
  std::string generator_;
  Priority latestPriority_ = Priority::Normal;
  // Those that the bug in hand has had, the largest first.
  std::vector<Bug> forms_;
  // Each other failure is queued once until the queue is empty, so that two cannot queue each other for ever.
  std::set<std::string> metOnTheWay_;
};

}  // namespace tensift
