// Dense graphs of everyday operators on ordinary values, for a scheduler to fuse, reorder, tile and split.

#include "fuzz/generate/sequence.h"
#include "fuzz/situations/rewrites.h"

namespace tensift {
namespace {

// What transformers, convolutional networks and their losses are made of. Few programs have the last group, whose
// sizes depend on values.
constexpr auto kGroups = std::to_array<OperatorGroup>({
    {"add add add mul mul mul sub sub div div where where maximum masked_fill", 6},
    {"relu relu gelu gelu silu sigmoid sigmoid tanh tanh exp neg abs rsqrt clamp to", 4.5},
    {"sum sum sum mean mean amax amax softmax softmax log_softmax var layer_norm cumsum", 4},
    {"permute permute transpose transpose slice slice slice cat cat cat roll roll flip flip constant_pad_nd reshape "
     "reshape unsqueeze expand unfold split stack repeat index_select contiguous",
     7},
    {"mm mm mm matmul matmul linear addmm bmm scaled_dot_product_attention conv1d conv2d avg_pool2d max_pool2d", 2.5},
    {"nonzero masked_select", 3},
});

// Small ones, also with a batch of one; those around a vector and a tile; and those past which loops are split and
// shared among threads.
const std::vector<Shape> kSizes{{2, 3, 4},   {1, 2, 4},   {1, 3, 8}, {2, 6},       {4, 5},
                                {3, 8},      {4, 16},     {2, 7, 9}, {3, 16, 17},  {2, 15, 18},
                                {2, 31, 33}, {3, 32, 65}, {8, 129},  {2, 3, 1025}, {2, 4100}};

Graph sampleThreads(Random& random, const SwarmConfig& swarm) {
  Graph settings;
  if (random.chance(swarm.isLarge ? 0.4 : 0.05)) {
    settings.options.push_back({"cpp.threads", {random.oneOf<int64_t>({2, 4})}});
    if (random.chance(0.5)) settings.options.push_back({"cpp.min_chunk_size", {int64_t{1}}});
  }
  return settings;
}

}  // namespace

std::optional<Graph> fusionProgram(const Generation& generation) {
  using enum DType;
  Random& random = generation.random;
  SwarmConfig swarm = sequenceSwarm(generation, kSizes, {F32, F32, F32, F32, F32, F32, BF16, F16});
  Graph settings = sampleThreads(random, swarm);
  const bool dependsOnValues = random.chance(0.04);
  if (dependsOnValues) {
    swarm.readItems = 0.7;
    // Or Dynamo breaks the graph there.
    for (const char* option : {"dynamo.capture_scalar_outputs", "dynamo.capture_dynamic_output_shape_ops"})
      settings.options.push_back({option, {true}});
  }
  const size_t operators = generation.operators.value_or(random.between(6, 18));
  ProgramBuilder builder(random, std::move(swarm), settings, generation.onTrial, operators);
  growSequence(builder, std::span(kGroups).first(kGroups.size() - (dependsOnValues ? 0 : 1)));
  if (builder.nodeCount() < std::min<size_t>(operators, 3)) return std::nullopt;
  Graph graph = builder.finish({});
  if (dependsOnValues) computeSizes(graph, random);
  return graph;
}

}  // namespace tensift
