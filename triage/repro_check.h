#pragma once

#include "store/case.h"
#include "targets/supervised_target.h"

namespace tensift {

// The plainest repro that fails in a fresh interpreter as the bug does, if need be of one of its earlier forms, which
// come largest first. If none does, the most faithful one.
Repro chooseRepro(SupervisedTarget& target, const Finding& bug, const std::vector<Finding>& earlierForms = {});

}  // namespace tensift
