#pragma once

#include "store/attribution.h"
#include "triage/reduction.h"

namespace tensift {

struct ReductionCost {
  int runs = 0;
  double seconds = 0;
};

struct TriageListener {
  // What is being done, in a few words.
  std::function<void(const std::string&)> onActivity = [](const std::string&) {};
  // A case has become an entry, or a fixed bug has come back.
  std::function<void(const Bug&)> onNewBug = [](const Bug&) {};
  // A fresh worker did not repeat a finding.
  std::function<void()> onUnrepeatable = [] {};
  // The baseline fails on a finding too.
  std::function<void()> onNoRegression = [] {};
  // The failure that was asked about, before anything is done to it.
  std::function<void(const Outcome&)> onFailure = [](const Outcome&) {};
  std::function<void(const ReductionCost&)> onReduced = [](const ReductionCost&) {};
};

// Why a case is looked into.
struct Occasion {
  // The user has given the program, and wants it minimal even if its bug is stored.
  bool isAskedFor = false;
  // It was captured from this script, which may be the only form that makes a repro. Somebody is waiting for it.
  std::optional<Finding> script{};
  // Nobody knows its id yet, which may therefore follow its signature.
  bool isFresh = false;
  // It takes turns with fuzzing.
  bool sharesTime = false;
  // Only a failure on a program that this build gets right counts.
  std::optional<TargetSpec> baseline{};
  std::function<void(Finding)> onOtherBug = [](const Finding&) {};
};

// Takes one stored case through confirming, attributing, reducing and explaining.
class Investigation {
 public:
  Investigation(Store& store, ExecutorFor executors, Case subject, const TriageListener& listener, Occasion occasion);

  // One step, which is in the store when this returns.
  void advance();
  const Case& subject() const { return case_; }
  bool isOver() const { return case_.next == Step::Done || (case_.next == Step::Retry && case_.misses >= kMostMisses); }
  // Once it is over: where its hits are counted. Empty if it is no bug.
  const std::string& countedUnder() const { return countedUnder_; }

  // A failure that shows one time in ten is missed that often one time in 24.
  static constexpr int kMostMisses = 30;

 private:
  void confirm();
  bool showsOnce(const Program& program);
  void attribute();
  bool joinsStoredBug();
  bool becomesKnownBug();
  bool isExplainedBy(const Finding& minimal, const Cause& cause);
  void minimize();
  void measureRepeatRate();
  void explain();
  void file(const std::optional<Attribution>& found);
  void retestFixedTwins();
  bool isRegression(const Program& program, const Outcome& outcome);
  ReductionHooks hooksWith(std::function<bool()> onGain);
  void save();
  void drop();

  Store& store_;
  ExecutorFor executors_;
  Case case_;
  const TriageListener& listener_;
  Occasion occasion_;
  Executor& executor_;
  Experiment experiment_;
  // Those that it has had, the largest first.
  std::vector<Finding> forms_;
  std::string countedUnder_;
};

}  // namespace tensift
