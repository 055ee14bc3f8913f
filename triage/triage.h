#pragma once

#include "triage/hit_counter.h"
#include "triage/investigation.h"

namespace tensift {

// The queue of the cases that one command, or one job of a campaign, works on. A case is in the store from the start,
// so an interrupt loses nothing.
class Triage {
 public:
  using OnNewBug = std::function<void(const Bug&)>;

  // `usual` is the occasion of each case that is submitted or resumed.
  Triage(Store& store, ExecutorFor executors, TriageListener listener = {}, Occasion usual = {});

  // For a campaign's findings, of which most only repeat a stored bug. `onNewBug` hears of the others.
  void submit(Finding finding, const OnNewBug& onNewBug = [](const Bug&) {}, bool isLikelyRepeat = false);
  // Queues what earlier commands have left undone on this target, and sees whether its fixed bugs are back.
  void resume(const TargetSpec& target);
  // One step of the case that matters most. False if none is left.
  bool advance();
  // The queued crashes and wrong results that have shown no sign of coming and going.
  size_t backlog() const;
  // Hits reach the store once a second, and with this.
  void flushHits() { hits_.flush(); }

  // For a program that the user has given, or that was captured from `script`. Gives it as it is stored, or nothing if
  // it does not repeat. Other failures that it meets are only queued.
  std::optional<Bug> finish(Finding finding, std::optional<Finding> script = {});

 private:
  struct Waiting {
    std::unique_ptr<Investigation> investigation{};
    std::string key{};
    OnNewBug onNewBug = [](const Bug&) {};
    bool isLikelyRepeat = false;
  };

  void queue(Case one, bool isFresh, Waiting waiting);
  void queueOther(Finding finding);

  Store& store_;
  ExecutorFor executors_;
  TriageListener listener_;
  Occasion usual_;
  HitCounter hits_;
  std::vector<Waiting> waiting_;
  // That of the case in hand, and so of what is met while it is reduced.
  OnNewBug onNewBug_ = [](const Bug&) {};
  // Each other failure is queued once until the queue is empty, so that two cannot queue each other for ever.
  std::set<std::string> metOnTheWay_;
};

// The signature that a finding would be stored under. Where an error does not name its cause, this reduces it.
std::string identify(Executor& executor, Finding finding);

}  // namespace tensift
