#include "triage/identify.h"

#include "minimizer/minimizer.h"
#include "outcome/signature.h"

namespace tensift {

std::string identify(SupervisedTarget& target, const Graph& graph, const Outcome& outcome) {
  const auto fails = [&](const Graph& start) {
    return isSameFailure(target.run(start, {.forks = outcome.isDeath()}), outcome);
  };
  return signatureOf(target.spec().name, outcome, needsCulprit(outcome) ? firstFailingOperator(graph, fails) : "");
}

std::string identify(const Script& script, const Outcome& outcome, const std::vector<std::string>& operators) {
  const std::string culprit = "script " + bugId(script.source) + (operators.empty() ? "" : " with " + operators.back());
  return signatureOf(kTorchTarget, outcome, needsCulprit(outcome) ? culprit : "");
}

}  // namespace tensift
