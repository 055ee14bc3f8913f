#pragma once

#include "oracle/variation.h"
#include "outcome/outcome.h"

namespace tensift {

// Decides whether a compiled run is a bug; docs/judge.md has the method. `rerun` is asked only when the two sides
// differ by more than a tolerance.
Outcome judge(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun);

// The verdict when eager has failed and the compiler is not asked.
Outcome judgeEagerFailure(const Failure& failure);

}  // namespace tensift
