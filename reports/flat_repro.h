#pragma once

#include "corpus/bug.h"

// The short form of a repro, in which both sides take the same variables and no helper function is needed.
namespace tensift {

bool canBeFlat(const Bug& bug);

// The lines that follow the inputs.
std::string flatCheck(const Bug& bug);

}  // namespace tensift
