#pragma once

#include <functional>

#include "minimizer/graph/minimizer.h"
#include "store/bug.h"
#include "targets/supervised_target.h"
#include "triage/patience.h"

namespace tensift {

struct ReductionHooks {
  // The bug has a simpler program.
  std::function<void()> onGain = [] {};
  // A candidate fails in another way.
  std::function<void(const Graph&, const Outcome&)> onOtherBug = [](const Graph&, const Outcome&) {};
  // Whether a candidate that fails the same way may stand for the bug.
  std::function<bool(const Graph&, const Outcome&)> counts = [](const Graph&, const Outcome&) { return true; };
  // Whether the bug's program, as it is after a gain, will do.
  std::function<bool()> isEnough = [] { return false; };
};

// Minimizes the bug's graph at the earliest stage that shows it, on `jobs` workers. Gives the number of compiler runs.
int reduceGraph(SupervisedTarget& target, Bug& bug, size_t jobs, Patience& patience, const ReductionHooks& hooks,
                Extent extent = Extent::All);

}  // namespace tensift
