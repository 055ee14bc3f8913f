#pragma once

#include "oracle/judge/reference_runs.h"
#include "outcome/outcome.h"

namespace tensift {

// For a compiler with derivatives of its own. Of two gradients that differ, the right one is the slope of eager's
// results. That may blame eager, or neither.
void checkAgainstSlope(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun,
                       Outcome& outcome);

}  // namespace tensift
