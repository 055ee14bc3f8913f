#pragma once

#include <string_view>
#include <vector>

#include "fuzz/generate/generator_filter.h"
#include "graph/ops/catalogue.h"
#include "support/random.h"

namespace tensift {

// Small tensors are fast, and nearly every bug shows on them.
constexpr int64_t kSmallTensor = 1024;

inline const GeneratorFilter kNoFilter;

// The leanings of one program. A feature that is rare overall is drawn rarely but then used heavily, since bugs need
// several of a kind together. The doubles are chances.
struct SwarmConfig {
  // To pick from; an entry occurs more often to be picked more often.
  std::vector<std::span<const Operator>> families;
  std::vector<DType> dtypes{DType::F32};
  double mixedDTypes = 0;

  // An operator continues from the latest value; an operand is a value that exists already.
  double chaining = 0.75;
  double reuse = 0.6;
  double inPlace = 0;
  double outForms = 0;
  double functionCalls = 0;

  double oddLayouts = 0;
  double sharedInputs = 0;
  double edgeValues = 0;
  double emptyExtents = 0;
  double dynamicDims = 0;
  double numberInputs = 0;
  double gradients = 0;
  // A number is the item of a tensor.
  double readItems = 0;
  // Sizes beyond the thresholds at which a compiler changes its strategy.
  bool isLarge = false;
  const GeneratorFilter* filter = &kNoFilter;
  // To pick every size from, so that the program's tensors fit one another. Empty for any.
  Shape extents{};
  // As in a model: common dtypes and arguments, and results that are finite, moderate and not empty.
  bool isOrdinary = false;
  // Small whole numbers, which floats add and multiply exactly.
  bool isExact = false;

  const Operator& pickOperator(Random& random) const;
  int64_t maxElements() const { return isLarge ? 20 * kSmallTensor : kSmallTensor; }
};

// For a program with these settings, or for a mutation of this program.
SwarmConfig sampleSwarm(Random& random, const Graph& graph, const GeneratorFilter& filter);

// For the body of a function, whose results must follow from its arguments and have shapes that follow from theirs.
SwarmConfig functionSwarm(const SwarmConfig& outer);

}  // namespace tensift
