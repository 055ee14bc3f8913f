#pragma once

#include "store/bug.h"

namespace tensift {

// The short form of a repro, in which both sides take the same variables and no helper function is needed.

bool canBeFlat(const Bug& bug);

// The expression that calls `function`, and gives the tensor that differs if there is one.
std::string flatCall(const Bug& bug, const std::string& function);

}  // namespace tensift
