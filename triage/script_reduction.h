#pragma once

#include <functional>

#include "store/bug.h"
#include "targets/supervised_target.h"
#include "triage/patience.h"

namespace tensift {

// Minimizes the bug's script, by statement and then by expression. Gives the number of its runs. The target has to be
// sandboxed: with a line less, a harmless script may delete what it never meant to. With no `jobs`, further workers
// join a reduction that turns out to be long.
int reduceScript(SupervisedTarget& target, Bug& bug, size_t jobs, Patience& patience,
                 const std::function<void()>& onGain);

}  // namespace tensift
