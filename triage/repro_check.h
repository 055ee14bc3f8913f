#pragma once

#include "corpus/bug.h"
#include "targets/supervised_target.h"

namespace tensift {

// The plainest repro that fails in a fresh interpreter as the bug does. If none does, the most faithful one.
Repro chooseRepro(SupervisedTarget& target, const Bug& bug);

}  // namespace tensift
