#pragma once

#include <deque>
#include <set>

#include "capture/capture.h"
#include "capture/judged_call.h"
#include "capture/own_failure.h"

namespace tensift {

// Judges the calls that a watcher tells of, one event at a time, and keeps the gravest outcome.
class WatchedRun {
 public:
  // `contract` is what the backend has declared. With `hasUsersData`, real inputs stay out of graphs unless weights
  // may.
  WatchedRun(const TargetSpec& spec, WorkerStatus& status, Json contract, GraphsWanted wanted, bool hasUsersData)
      : spec_(spec), status_(status), contract_(std::move(contract)), wanted_(wanted), hasUsersData_(hasUsersData) {}

  void take(const Json& event);
  Outcome conclusion() const;
  // As captureOf reads it.
  Json replyWith(Outcome outcome) const;

 protected:
  using Clock = std::chrono::steady_clock;

  // One process of the script.
  struct Caller {
    // The latest ones of one compiled function.
    std::deque<WatchedCall> calls;
    // Set while the compiled side of the last of them runs.
    std::optional<Clock::time_point> compiledSince;
    bool isMain = false;
  };

  std::set<std::string> leftOutOfSurvey() const;

  const TargetSpec& spec_;
  double secondsAllowed_ = spec_.timeoutSeconds;
  // A second one compares gradients.
  bool isFirstRun_ = true;
  std::map<int, Caller> callers_;
  std::set<std::string> awaitedGradients_;
  std::vector<std::string> unchecked_;
  std::vector<OwnFailure> ownFailures_;
  Excuses excuses_;
  // The judge has seen a difference that has no one right value, or an open refusal.
  bool isExcused_ = false;
  std::string excuse_;
  std::optional<Outcome> outcome_;
  bool isUnmeasured_ = false;
  Json reply_ = Json::object();

 private:
  void begin(const Json& event);
  void keepOutline(const Json& event);
  void finish(const Json& event);
  bool isExpectedError(const Outcome& outcome, const Json& compiled) const;
  void awaitGradients(const Json& event);
  void abandon(const Json& event);
  void noteError(const Json& event);
  void end(const Json& event);
  void passDeadline();
  void describeCall(const WatchedCall& call);
  Unpromised unpromisedBy(const std::string& backend) const;
  void weigh(const Judgement& judgement, const Caller& caller);
  std::string whatWasCompared() const;
  std::vector<std::string> notesOn(const Outcome& outcome) const;

  WorkerStatus& status_;
  Json contract_;
  GraphsWanted wanted_;
  bool hasUsersData_;
  // The calls whose backward pass the script expects to raise.
  std::set<std::string> expectingErrors_;
  bool hasCompiled_ = false;
  size_t callsCompared_ = 0;
  size_t gradientsCompared_ = 0;
  std::set<std::string> otherCompilers_;
  std::set<std::string> missingInOutlines_;
  std::map<int, std::string> errors_;
  std::string ending_;
  std::string graphBreak_;
  std::vector<std::string> steps_;
  Reached reached_;
  std::vector<std::string> modulesOnCpu_;
};

}  // namespace tensift
