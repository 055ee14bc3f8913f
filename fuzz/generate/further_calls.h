#pragma once

#include "fuzz/generate/inputs.h"

namespace tensift {

// Other inputs for the same program: other values and numbers, and mostly other sizes. Eager may reject them.
std::vector<Input> sampleFurtherCall(Random& random, const SwarmConfig& swarm, const std::vector<Input>& first);

// Those of the first call's inputs that may hold any value, with values of that kind, or else with edge values.
std::vector<Input> sampleValueCall(Random& random, const std::vector<Input>& first, std::optional<OrdinaryValues> kind);

}  // namespace tensift
