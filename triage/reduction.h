#pragma once

#include <cmath>

#include "minimizer/graph/minimizer.h"
#include "triage/experiment.h"

namespace tensift {

struct ReductionHooks {
  // The finding has a simpler program. Gives whether that will do.
  std::function<bool()> onGain = [] { return false; };
  // A candidate fails in another way.
  std::function<void(const Program&, const Outcome&)> onOtherBug = [](const Program&, const Outcome&) {};
  // Whether a candidate that fails in the same way may stand for the finding.
  std::function<bool(const Program&, const Outcome&)> counts = [](const Program&, const Outcome&) { return true; };
  // It gives up once the number of operators or lines has stayed as it is for that long.
  double secondsWithoutGain = INFINITY;
};

enum class ReductionEnd {
  Minimal,
  // By `onGain`, or for lack of time.
  Stopped,
  // Without the cures of other bugs, no form of it fails in this way.
  Hidden,
};

// Minimizes the experiment's finding at the earliest stage that shows it. What is left fails with the whole compiler.
// A script knows no `extent`, and needs a sandbox: with a line less, it may delete what it never meant to.
ReductionEnd reduce(Experiment& experiment, Extent extent, const ReductionHooks& hooks = {});

}  // namespace tensift
