#pragma once

#include "triage/executor.h"

// Near a bug lie other bugs, and no fix answers for those.
namespace tensift {

// One fault may show as a wrong value, a wrong gradient or a wrong input afterwards.
bool hasSymptomOf(const Finding& bug, const Outcome& outcome);

// Whether a minimal variant fails for the cause of that bisected bug, on the bug's own build.
bool isSameBug(const Finding& bug, Executor& executor, const Program& variant);

}  // namespace tensift
