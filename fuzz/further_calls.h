#pragma once

#include "fuzz/policy.h"

namespace tensift {

// Other inputs for the same program: other values and numbers, and mostly other sizes. Eager may reject them.
std::vector<Input> sampleFurtherCall(Random& random, const Policy& policy, const std::vector<Input>& first);

}  // namespace tensift
