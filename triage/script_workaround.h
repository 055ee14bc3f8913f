#pragma once

#include "store/bug.h"
#include "targets/supervised_target.h"

namespace tensift {

// The narrowest change with which the user's own script shows no bug: one option, or one function left to eager. Empty
// if there is none.
std::string proveWorkaround(SupervisedTarget& target, const Script& script, const Bug& bug);

}  // namespace tensift
