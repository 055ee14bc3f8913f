// Index arithmetic, masks, reductions and mixed dtypes in one kernel, for a code generator to get wrong.

#include "fuzz/generate/sequence.h"

namespace tensift {
namespace {

// A GPU has no such kernels for integers.
ProgramBuilder::Results growFromFloats(ProgramBuilder& builder, const Operator& op, const std::string& value) {
  return isFloat(builder.typeOf(value).dtype) ? growFrom(builder, op, value) : std::nullopt;
}

constexpr auto kGroups = std::to_array<OperatorGroup>({
    // These become divisions and remainders of a loop's index, whose ranges the compiler reasons about.
    {"permute transpose reshape reshape flatten slice slice unfold diagonal expand repeat repeat_interleave roll flip "
     "pixel_shuffle pixel_unshuffle upsample_nearest1d upsample_nearest2d upsample_bilinear2d im2col as_strided",
     5},
    // These become masked loads.
    {"cat cat stack constant_pad_nd constant_pad_nd pad reflection_pad1d replication_pad2d tril triu slice_scatter "
     "select_scatter diag_embed diff",
     3.2},
    {"avg_pool1d avg_pool2d max_pool1d max_pool2d_with_indices adaptive_avg_pool2d adaptive_max_pool2d", 1.3,
     ProgramBuilder::Form::Functional, growFromFloats},
    {"sum sum mean amax amin max min argmax argmin any all prod var var_mean logsumexp softmax log_softmax layer_norm "
     "rms_norm group_norm cumsum cumsum cumprod cummax logcumsumexp sort topk count_nonzero linalg_vector_norm",
     5},
    {"index index_select gather take_along_dim index_put index_add scatter scatter_add scatter_reduce embedding "
     "bucketize searchsorted one_hot",
     2},
    {"to to to add sub mul div neg abs where masked_fill gt eq maximum minimum clamp floor_divide remainder fmod pow "
     "sign round bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_right_shift logical_and relu exp",
     6},
    {"arange arange full ones_like eye linspace", 1},
    {"mm bmm addmm matmul linear", 0.8, ProgramBuilder::Form::Functional, growFromFloats},
    {"add mul copy masked_fill index_put _foreach_add _foreach_mul", 0.6, ProgramBuilder::Form::InPlace},
});

// Around powers of two, where a mask comes and goes; and long enough for a reduction or a scan to loop and to split.
const std::vector<Shape> kSizes{{2, 3, 4},    {3, 5, 6},   {4, 8},      {1, 2, 9},    {2, 7, 16},
                                {3, 15, 17},  {2, 32, 33}, {4, 64},     {5, 63, 100}, {3, 128, 130},
                                {2, 3, 1030}, {2, 2048},   {1, 2, 8200}};

}  // namespace

std::optional<Graph> kernelsProgram(const Generation& generation) {
  using enum DType;
  Random& random = generation.random;
  SwarmConfig swarm =
      sequenceSwarm(generation, kSizes, {F32, F32, F32, F32, BF16, F16, F64, I64, I64, I32, I8, U8, Bool});
  // Equal values show which of them an index of a maximum takes.
  swarm.isExact = random.chance(0.3);
  const size_t operators = generation.operators.value_or(random.between(3, 9));
  ProgramBuilder builder(random, std::move(swarm), {}, generation.onTrial, operators);
  growSequence(builder, kGroups);
  if (builder.nodeCount() < std::min<size_t>(operators, 2)) return std::nullopt;
  return builder.finish(builder.someResults());
}

}  // namespace tensift
