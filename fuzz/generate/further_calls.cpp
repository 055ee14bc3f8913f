#include "fuzz/generate/further_calls.h"

#include <algorithm>

#include "graph/ir/edit.h"

namespace tensift {

std::vector<Input> sampleFurtherCall(Random& random, const SwarmConfig& swarm, const std::vector<Input>& first) {
  // A size that is marked dynamic is the one most worth changing.
  Shape extents;
  for (const Input& input : first) {
    std::ranges::copy(input.type.shape, std::back_inserter(extents));
    for (const int64_t dim : input.dynamicDims) extents.insert(extents.end(), 4, input.type.shape[dim]);
  }
  std::vector<Input> inputs = first;
  if (!extents.empty() && random.chance(0.8)) {
    const int64_t from = random.pick(extents);
    const int64_t to = std::min(sampleExtent(random, swarm), (3 * from) + 2);
    for (Input& input : inputs) replaceExtent(input, from, to);
  }
  for (Input& input : inputs) {
    // Freezing may take a weight's values to stay.
    if (!input.isParameter) input.seed = random.below(1000);
    if (input.isNumber && random.chance(0.7))
      input = numberInput(input.name, sampleNumber(random, swarm, input.type.dtype));
  }
  return inputs;
}

std::vector<Input> sampleValueCall(Random& random, const std::vector<Input>& first,
                                   std::optional<OrdinaryValues> kind) {
  std::vector<Input> inputs;
  if (std::ranges::any_of(first, [](const Input& input) { return !input.shares.empty(); })) return inputs;
  for (Input input : first) {
    if (input.isNumber || input.isParameter || input.range || input.values) continue;
    input.seed = random.below(1000);
    if (kind) input.specials.clear();
    if (input.type.dtype != DType::Bool && (kind || random.chance(0.8)))
      kind ? addOrdinaryValues(random, input, *kind) : addEdgeValues(random, input);
    // Literal values need a place each.
    if (input.strides) input.values.reset();
    inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace tensift
