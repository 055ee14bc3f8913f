#include "triage/identify.h"

#include "minimizer/minimizer.h"
#include "outcome/signature.h"

namespace tensift {

std::string identify(SupervisedTarget& target, const Graph& graph, const Outcome& outcome) {
  const auto fails = [&](const Graph& start) { return failureKey(target.run(start)) == failureKey(outcome); };
  return signatureOf(target.spec().name, outcome, needsCulprit(outcome) ? firstFailingOperator(graph, fails) : "");
}

}  // namespace tensift
