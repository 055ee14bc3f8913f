#pragma once

#include "graph/graph.h"
#include "support/random.h"

namespace tensift {

int64_t sampleExtent(Random& random);
DType sampleDType(Random& random);
TensorType sampleType(Random& random);

// Mostly dense with seeded values; now and then with an odd layout, edge values or a dynamic size.
Input sampleInput(Random& random, TensorType type);

}  // namespace tensift
