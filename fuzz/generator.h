#pragma once

#include "fuzz/builder.h"

namespace tensift {

// A program of that many operators, with settings and a policy of its own. A few in a hundred are spoilt on purpose,
// and one on which eager has failed an assertion may be shorter; the rest are valid.
Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial);

// Adds one operator, mostly after a recent value, and otherwise after an input that is made for it.
void growSomewhere(ProgramBuilder& builder);

// The blocks of real models from which programs may start.
const std::vector<Graph>& modelBlocks();

}  // namespace tensift
