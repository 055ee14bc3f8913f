#pragma once

#include "fuzz/generators/generator.h"

namespace tensift {

// A program of that many operators, with settings and a swarm of its own. A few in a hundred are made invalid on
// purpose, and one on which eager has failed an assertion may be shorter; the rest are valid. Throws InputError if the
// filter leaves none.
Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial,
                      const GeneratorFilter& filter = kNoFilter);

// The blocks of real models from which programs may start.
const std::vector<Graph>& modelBlocks();

}  // namespace tensift
