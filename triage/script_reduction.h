#pragma once

#include <functional>

#include "corpus/bug.h"
#include "targets/supervised_target.h"

namespace tensift {

struct ScriptReduced {
  int runs = 0;
  bool isFinished = false;
};

// Minimizes the bug's script, by statement and then by expression, in a share of the target's time limit. The target
// has to be sandboxed: with a line less, a harmless script may delete what it never meant to. With no `jobs`, further
// workers join a reduction that turns out to be long.
ScriptReduced reduceScript(SupervisedTarget& target, Bug& bug, size_t jobs, const std::function<void()>& onGain);

}  // namespace tensift
