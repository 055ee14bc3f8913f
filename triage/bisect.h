#pragma once

#include "targets/ladder.h"
#include "triage/experiment.h"

// The search over a target's interventions.
namespace tensift {

// Empty for a bug of eager.
Ladder ladderOf(Experiment& experiment);

// The least that the compiler must do for the failure to show.
const Interventions& cheapestInterventions(Experiment& experiment);

// The operators that two unrelated ones can replace, with the failure as plain as before.
std::vector<std::string> bystandersOf(Experiment& experiment);

// All but the releases and what triage/suspects.h adds. Only a report needs the ablation and a workaround.
Bisection bisect(Experiment& experiment, bool isForReport = true);

// The narrowest change with which a user's own script shows no bug: the option that cures its minimal graph, or one
// function left to eager. Empty if there is none.
std::string workaroundFor(Executor& executor, const Script& script, const Finding& minimal);

}  // namespace tensift
