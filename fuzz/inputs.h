#pragma once

#include "fuzz/policy.h"

namespace tensift {

int64_t sampleExtent(Random& random, const Policy& policy);
DType sampleDType(Random& random, const Policy& policy, Domain domain = Domain::Any);
// Any that the aim allows, for a cast.
DType sampleOtherDType(Random& random, const Aim& aim);
TensorType sampleType(Random& random, const Policy& policy);

// A Python number that suits a tensor of that type.
Arg sampleNumber(Random& random, const Policy& policy, DType dtype);

// With the layout, values and marks that the policy leans to. `content` is one that needs no bound.
Input sampleInput(Random& random, const Policy& policy, TensorType type, Content content = Content::Like);

// Ties, very small or large values, or some special ones among the usual.
void addEdgeValues(Random& random, Input& input);

// Indices below `bound`. With `distinctAlong`, none occurs twice along that dimension, or anywhere if it is negative.
Input sampleIndices(Random& random, Shape shape, int64_t bound, std::optional<int64_t> distinctAlong = {});

}  // namespace tensift
