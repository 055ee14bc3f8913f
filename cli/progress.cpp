#include "cli/progress.h"

#include <fmt/format.h>

#include "triage/retest.h"
#include "triage/suspects.h"

namespace tensift {

TriageListener TriageProgress::listener() {
  return {.onActivity = [this](const std::string& activity) { show(activity); },
          .onFailure =
              [this](const Outcome& outcome) {
                status_->announce(fmt::format("{}: {}", outcome.label(), printable(outcome.message)));
              },
          .onReduced = [this](const ReductionCost& cost) { cost_ = cost_.value_or(cost); }};
}

void TriageProgress::tryReleases(Finding& bug, const std::vector<std::string>& releases) {
  bug.bisection.releases = tensift::tryReleases(
      bug, releases, [this](const std::string& release) { status_->announce("trying PyTorch " + release); });
  if (const std::string fixed = bug.bisection.firstFixed(); !fixed.empty())
    preferWhatDiffers(bug, onRelease(bug.target, fixed));
}

Document TriageProgress::costJson() const {
  const ReductionCost cost = cost_.value_or(ReductionCost{});
  return {{"reduction_runs", cost.runs}, {"reduction_seconds", cost.seconds}};
}

}  // namespace tensift
