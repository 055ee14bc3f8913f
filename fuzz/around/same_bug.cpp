#include "fuzz/around/same_bug.h"

#include "store/causes.h"
#include "triage/bisect.h"
#include "triage/spectrum.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

// Its operators; or of a script, its methods, library names and kinds of syntax.
bool holdsAllOf(const Program& variant, const Finding& bug) {
  if (variant.script() == nullptr) return contains(variant, bug);
  const auto usesOf = [](const Program& program) -> std::set<std::string> {
    return callPythonTool("reduce.uses.uses_of", {{"source", program.script()->source}});
  };
  return std::ranges::includes(usesOf(variant), usesOf(bug.program));
}

}  // namespace

bool hasSymptomOf(const Finding& bug, const Outcome& outcome) {
  const auto isWrongNumber = [](const Outcome& one) {
    return one.mismatch && !one.mismatch->eagerAtFault &&
           std::ranges::count(std::array{Kind::Value, Kind::Gradient, Kind::Mutation}, one.mismatch->kind) > 0;
  };
  const std::optional<Failure>& own = bug.outcome.failure;
  // A message may name the operator or the dtype.
  const bool isSameError = own && outcome.failure && outcome.isBug() && !outcome.blame &&
                           own->type == outcome.failure->type && own->frame == outcome.failure->frame &&
                           own->stage == outcome.failure->stage;
  return isSameFailure(outcome, bug.outcome) || isSameError ||
         (!outcome.blame && isWrongNumber(outcome) && isWrongNumber(bug.outcome));
}

bool isSameBug(const Finding& bug, Executor& executor, const Program& variant) {
  Finding other{.target = bug.target, .environment = bug.environment, .program = variant, .reduced = true};
  other.outcome = executor.runOne({variant}).outcome;
  if (!hasSymptomOf(bug, other.outcome)) return false;
  if (namesItsCause(bug.outcome)) return isSameFailure(other.outcome, bug.outcome) || holdsAllOf(variant, bug);
  Experiment experiment(executor, other);
  other.bisection = bisect(experiment, false);
  const Cause cause = causeOf(other);
  const Cause own = causeOf(bug);
  if (areOne(cause, own)) return true;
  if ((cause.known != nullptr && cause.known != own.known) || other.bisection.stage != bug.bisection.stage)
    return false;
  if (!bug.bisection.culprit.empty() && other.bisection.cure == bug.bisection.cure) return true;
  if (holdsAllOf(variant, bug)) return true;
  // Siblings may share the code at fault.
  if (bug.bisection.suspects.empty()) return false;
  const SuspectedPlace& first = bug.bisection.suspects.front();
  const Interventions traced = cheapestInterventions(experiment) + Intervention{Intervention::Kind::TraceLines};
  return reaches(experiment.runWith(traced).outcome.reached, first.file + ":" + first.function, first.line);
}

}  // namespace tensift
