#pragma once

#include "store/case.h"

namespace tensift {

enum class Operands { AsGiven, Contiguous, Float64 };

// The short form of a repro, in which both sides take the same variables and no helper function is needed.

bool canBeFlat(const Finding& bug);

// The expression that calls `function`, and gives the tensor that differs if there is one.
std::string flatCall(const Finding& bug, const std::string& function, Operands operands = Operands::AsGiven);

}  // namespace tensift
