#pragma once

#include "fuzz/generate/swarm_config.h"

namespace tensift {

int64_t sampleExtent(Random& random, const SwarmConfig& swarm);
DType sampleDType(Random& random, const SwarmConfig& swarm, Domain domain = Domain::Any);
// Any that the filter allows, for a cast.
DType sampleOtherDType(Random& random, const GeneratorFilter& filter);
TensorType sampleType(Random& random, const SwarmConfig& swarm);

// A Python number that suits a tensor of that type.
Arg sampleNumber(Random& random, const SwarmConfig& swarm, DType dtype);

// With the layout, values and marks that the swarm leans to. `content` is one that needs no bound.
Input sampleInput(Random& random, const SwarmConfig& swarm, TensorType type, Content content = Content::Like);

// Transposed, channels-last, sliced or expanded, and maybe at an offset.
void addOddLayout(Random& random, Input& input);
Shape channelsLastStrides(Shape shape);

// Values around zero hide a padding or a start value that counts as data, and seldom meet a tie or a rounding's border.
enum class OrdinaryValues { Positive, Negative, Tenths, Whole };
void addOrdinaryValues(Random& random, Input& input, OrdinaryValues kind);
// Ties, very small or large values, or some special ones among the usual.
void addEdgeValues(Random& random, Input& input);

// Indices below `bound`. With `distinctAlong`, none occurs twice along that dimension, or anywhere if it is negative.
Input sampleIndices(Random& random, Shape shape, int64_t bound, std::optional<int64_t> distinctAlong = {});

}  // namespace tensift
