#pragma once

#include "capture/capture.h"
#include "store/case.h"

namespace tensift {

// The plainest repro that fails in that setting as the bug does, if need be of one of its earlier forms, which
// come largest first. If none does, the most faithful one.
Repro chooseRepro(SupervisedTarget& target, const Finding& bug, const std::vector<Finding>& earlierForms = {},
                  ReproSetting setting = ReproSetting::Fresh);

}  // namespace tensift
