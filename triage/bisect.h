#pragma once

#include <functional>

#include "store/bug.h"
#include "targets/supervised_target.h"

namespace tensift {

// Runs the bug's graph or script. What the target refuses is `invalid`.
Outcome runBug(SupervisedTarget& target, const Bug& bug, RunOverrides overrides = {});

// A flaky one gets several tries.
Outcome runUntilItFails(SupervisedTarget& target, const Bug& bug, const RunOverrides& overrides = {});

// Between releases a function moves or a message is reworded, and the bug stays.
bool isSameAcrossReleases(const Outcome& outcome, const Outcome& earlier);

// The least that the compiler must do for the bug to show.
RunOverrides cheapestOverrides(SupervisedTarget& target, const Bug& bug);

// All but the releases.
Bisection bisect(SupervisedTarget& target, const Bug& bug);

// Installs it if it is missing.
TargetSpec onRelease(TargetSpec spec, const std::string& release);

// The oldest first, each yet without a verdict.
std::vector<Variant> inOrder(std::vector<std::string> releases);

std::vector<Variant> tryReleases(const Bug& bug, const std::vector<std::string>& releases,
                                 const std::function<void(const std::string&)>& announce);

}  // namespace tensift
