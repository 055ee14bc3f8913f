#pragma once

#include "oracle/variation.h"
#include "outcome/outcome.h"

namespace tensift {

// Decides whether a compiled run is a bug; docs/judge.md has the method. `rerun` is asked only when the two sides
// differ by more than a tolerance. A hasty judge gives a large program only a few reruns, which is enough to follow a
// bug that a thorough one has seen.
Outcome judge(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun,
              bool isHasty = false);

// The verdict when eager has failed and the compiler is not asked.
Outcome judgeEagerFailure(const Failure& failure);

}  // namespace tensift
