#include "capture/own_failure.h"

#include <fmt/format.h>

#include "capture/script_run.h"
#include "oracle/judge/tolerances.h"
#include "outcome/refusals.h"

namespace tensift {
namespace {

// Keeps those that a run by these orders does not have. False if it did not come to its end.
bool dropThoseOf(TorchInterpreter& python, const Json& orders, std::vector<OwnFailure>& failures) {
  bool hasEnded = false;
  followScript(python, orders, [&](const Json& event) {
    hasEnded = event.at("event") == "end";
    const bool hasFailed = event["event"] == "error" || (hasEnded && event.at("status") != 0);
    if (hasFailed) std::erase_if(failures, [&](const OwnFailure& own) { return own.line == event.value("line", 0); });
    return !failures.empty();
  });
  return hasEnded || failures.empty();
}

std::string subjectOf(const OwnFailure& own) {
  return own.line == 0 ? "the script" : fmt::format("line {} of the script", own.line);
}

Outcome accusationOf(const OwnFailure& own) {
  const Failure& failure = own.failure;
  if (std::optional<Outcome> refusal = judgeRefusal(failure)) return *refusal;
  const bool isCheck = own.isRaisedByScript || (failure.type == "AssertionError" && failure.stage == kCompiledStage);
  Outcome outcome = failedWith(Verdict::Crash, failure);
  if (isCheck) {
    outcome = {Verdict::Mismatch,
               fmt::format("the script's own check fails, and passes with compilation off: {}", describe(failure)),
               {},
               Mismatch{}};
  }
  outcome.isScriptsOwn = true;
  return outcome;
}

}  // namespace

std::optional<Outcome> judgeOwnFailures(TorchInterpreter& python, Json orders, std::vector<OwnFailure> failures,
                                        const Excuses& excuses) {
  Outcome outOfTime{Verdict::Inconclusive, "the script fails, and with compilation off it does not end in time"};
  orders["mode"] = "eager";
  if (!dropThoseOf(python, orders, failures)) return outOfTime;
  if (failures.empty()) return std::nullopt;
  if (excuses.rounding == 0 && !excuses.drawsRandomNumbers) return accusationOf(failures.front());
  const std::string subject = subjectOf(failures.front());
  orders.update({{"rounding", kSlack * excuses.rounding}, {"redraws", excuses.drawsRandomNumbers}});
  if (!dropThoseOf(python, orders, failures)) return outOfTime;
  if (!failures.empty()) return accusationOf(failures.front());
  return Outcome{Verdict::Ok, fmt::format("{} fails when it is compiled, but so it does in eager with {}", subject,
                                          excuses.drawsRandomNumbers ? "other random numbers" : "that much rounding")};
}

int countErrorsInEager(TorchInterpreter& python, Json orders) {
  orders["mode"] = "eager";
  int errors = 0;
  followScript(python, orders, [&](const Json& event) {
    errors += event.at("event") == "error" || event["event"] == "deadline" || event.value("status", 0) != 0 ? 1 : 0;
    return true;
  });
  return errors;
}

}  // namespace tensift
