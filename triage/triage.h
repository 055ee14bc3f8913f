#pragma once

#include <deque>
#include <functional>
#include <set>

#include "corpus/store.h"
#include "targets/supervised_target.h"

namespace tensift {

struct TriageListener {
  // What is being done, in a few words.
  std::function<void(const std::string&)> onActivity = [](const std::string&) {};
  // A bug with a new signature is minimal and stored.
  std::function<void(const Bug&)> onNewBug = [](const Bug&) {};
  // A fresh worker did not repeat a finding.
  std::function<void()> onUnrepeatable = [] {};
};

// What every failure goes through: confirm, minimize, store, report. Each step is in the store before the next
// begins, so an interrupt loses nothing.
class Triage {
 public:
  Triage(Store& store, SupervisedTarget& target, TriageListener listener);

  // For a campaign's findings, of which most only repeat a stored bug.
  void submit(const Graph& graph, const Outcome& outcome);
  // Finishes what an earlier campaign on the same target left undone.
  void resume();
  // Minimizes even if the bug is known. Gives the bug as stored; nothing if it does not repeat.
  std::optional<Bug> minimizeAndStore(const Graph& graph, const Outcome& outcome);

 private:
  void workOffPending();
  std::optional<Bug> confirm(const Graph& graph, const Outcome& outcome, std::string signature);
  Bug reduce(Bug bug);
  // The outcome, if it is the same failure as `original`. Another bug is queued.
  std::optional<Outcome> repeat(const Graph& graph, const Outcome& original);
  void keep(const Bug& bug);

  Store& store_;
  SupervisedTarget& target_;
  TriageListener listener_;
  std::deque<PendingFinding> pending_;
  // Each other failure is queued once until the queue is empty, so that two cannot queue each other for ever.
  std::set<std::string> metOnTheWay_;
};

}  // namespace tensift
