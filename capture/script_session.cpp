#include "capture/script_session.h"

#include <fmt/format.h>

#include "capture/script_run.h"
#include "capture/watched_run.h"
#include "outcome/json.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr int kShakenRuns = 4;

// Runs a script as often as its verdict takes.
class Session : public WatchedRun {
 public:
  Session(TorchInterpreter& python, WorkerStatus& status, const Json& request, int shakenRuns)
      : WatchedRun(python.spec(), status, python.contract(), request.at("graphs"),
                   !request.at("script").at("arguments").empty()),
        python_(python),
        request_(request),
        orders_(ordersFor(python, request.at("script"))) {
    for (const char* field : {"overrides", "seconds", "cpu_seconds", "traces", "surveys", "notes_files"})
      orders_[field] = request.at(field);
    orders_["shaken_runs"] = shakenRuns;
    secondsAllowed_ = request.at("seconds");
    if (!request.at("seeks").is_null()) sought_ = request["seeks"].get<Outcome>();
  }

  Json watch() {
    const bool seeksAll = !sought_ || sought_->isScriptsOwn || sought_->failure || sought_->eagerRejects;
    const bool seeksGradient = !seeksAll && sought_->mismatch->kind == Kind::Gradient;
    run(seeksGradient ? "cotangents" : "compare");
    if (!awaitedGradients_.empty() && !isSettled() && (seeksAll || seeksGradient)) {
      run("gradients");
      if (!awaitedGradients_.empty() && unchecked_.empty())
        unchecked_.push_back(fmt::format("the gradients of {}, which a second run did not come to",
                                         countOf(awaitedGradients_.size(), "call")));
    }
    if (!sought_ || sought_->isScriptsOwn) judgeScriptsOwnFailures();
    Outcome outcome = conclusion();
    python_.ruleOutSetUp(outcome);
    if (outcome.isBug() && request_.at("counts_errors"))
      reply_["errors_in_eager"] = countErrorsInEager(python_, orders_);
    if (surveys()) reply_["left_out"] = leftOutOfSurvey();
    reply_["cpu_seconds"] = cpuSeconds_;
    return replyWith(outcome);
  }

  // A bug that is sought has been measured before, so it is enough to see it again.
  bool wantsShakenRuns() const {
    if (!outcome_ || !isUnmeasured_) return false;
    return !sought_ || (sought_->mismatch && !outcome_->isBug());
  }

 private:
  bool isSettled() const { return outcome_ && outcome_->isBug() && outcome_->rank() == 0; }
  bool surveys() const { return request_.at("surveys"); }

  void run(const char* mode) {
    callers_.clear();
    orders_["mode"] = mode;
    isFirstRun_ = orders_["mode"] != "gradients";
    cpuSeconds_ = std::max(cpuSeconds_, followScript(python_, orders_, std::bind_front(&Session::goesOnAfter, this)));
  }

  bool goesOnAfter(const Json& event) {
    take(event);
    return isFirstRun_ ? surveys() || !isSettled() : !isSettled() && !awaitedGradients_.empty();
  }

  void judgeScriptsOwnFailures() {
    if (ownFailures_.empty() || !outcome_ || outcome_->isBug() || isExcused_) return;
    const std::optional<Outcome> outcome = judgeOwnFailures(python_, orders_, ownFailures_, excuses_);
    if (!outcome) return;
    if (outcome->verdict == Verdict::Ok) excuse_ = outcome->message;
    if (outcome->verdict != Verdict::Ok) outcome_ = outcome;
    reply_["gap"] = "only the script's own failure shows the bug";
  }

  TorchInterpreter& python_;
  const Json& request_;
  Json orders_;
  std::optional<Outcome> sought_;
  double cpuSeconds_ = 0;
};

}  // namespace

Json watchScript(TorchInterpreter& python, WorkerStatus& status, const Json& request) {
  Session session(python, status, request, 0);
  const Json reply = session.watch();
  return session.wantsShakenRuns() ? Session(python, status, request, kShakenRuns).watch() : reply;
}

}  // namespace tensift
