#include "targets/bisector.h"

#include "outcome/json.h"
#include "outcome/signature.h"

namespace tensift {

Outcome Bisector::runInstead(const Graph& graph, const RunOverrides& overrides) const {
  Outcome outcome;
  for (int attempt = 0; attempt < bug.tries && !outcome.isBug(); ++attempt) outcome = bug.runOnce(graph, overrides);
  return outcome;
}

const Outcome& Bisector::run(const RunOverrides& overrides) {
  const auto [entry, isNew] = outcomes_.try_emplace(dumpJson(Json(overrides)));
  if (isNew) entry->second = runInstead(bug.graph, overrides);
  return entry->second;
}

bool Bisector::fails(const RunOverrides& overrides) { return isSameFailure(run(overrides), bug.outcome); }

}  // namespace tensift
