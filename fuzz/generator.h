#pragma once

#include "fuzz/builder.h"

namespace tensift {

// A valid program of that many operators.
Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial);

// Adds one operator, mostly after a recent value, and now and then after a new input.
void growSomewhere(ProgramBuilder& builder);

}  // namespace tensift
