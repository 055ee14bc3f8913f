#pragma once

#include "fuzz/builder.h"

namespace tensift {

// A program of that many operators, with settings and a policy of its own. A few in a hundred are spoilt on purpose,
// and one on which eager has failed an assertion may be shorter; the rest are valid. Throws InputError if the aim
// leaves none.
Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial, const Aim& aim = kNoAim);

// One operator or function call at odd arguments. Successive positions go through all pairs of an operator and a dtype,
// in a scattered order. Nothing if eager rejects the pair.
std::optional<Graph> sweepProgram(uint64_t position, Random& random, const TrialHook& onTrial, const Aim& aim);

// Adds the operator after an input that is made for it, and a conversion if it takes a sparse tensor.
ProgramBuilder::Results growOnNewInput(ProgramBuilder& builder, const Operator& op);

// Adds one operator, mostly after a recent value, and otherwise after an input that is made for it.
void growSomewhere(ProgramBuilder& builder);

// The blocks of real models from which programs may start.
const std::vector<Graph>& modelBlocks();

}  // namespace tensift
