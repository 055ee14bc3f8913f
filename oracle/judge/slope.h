#pragma once

#include "oracle/judge/reference_runs.h"
#include "outcome/outcome.h"

namespace tensift {

// Blames eager for a wrong gradient if the compiler's is the slope of eager's own results, and eager's is not. Only a
// compiler with derivatives of its own can differ from eager in that way.
void checkAgainstSlope(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun,
                       Outcome& outcome);

}  // namespace tensift
