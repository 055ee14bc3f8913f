// Up to five of the operators that people write every day. Most reported bugs are such a program in some situation.

#include "fuzz/generate/inputs.h"
#include "fuzz/generate/sequence.h"

namespace tensift {
namespace {

ProgramBuilder::Results growAnyOperator(ProgramBuilder& builder, const Operator& /*unused*/, const std::string& value) {
  const auto all = catalogue();
  const Operator& op = builder.random().pick(all);
  if ((op.traits & (kRandom | kUnspecified)) != 0 || op.family == "sparse" || op.family == "fft") return std::nullopt;
  return growFrom(builder, op, value);
}

constexpr auto kGroups = std::to_array<OperatorGroup>({
    {"add add sub mul mul div where where maximum minimum masked_fill clamp pow floor_divide remainder gt eq lerp "
     "addcmul",
     4},
    {"relu gelu silu sigmoid tanh exp log neg abs sqrt rsqrt reciprocal sin floor ceil round sign hardswish "
     "leaky_relu softplus to to to to",
     3},
    {"sum sum mean amax amin max min argmax argmax argmin any all prod var std var_mean logsumexp linalg_vector_norm "
     "softmax softmax log_softmax cumsum cumsum cumprod cummax sort topk",
     4},
    {"layer_norm layer_norm rms_norm group_norm batch_norm native_batch_norm instance_norm conv1d conv2d conv2d "
     "conv_transpose2d avg_pool1d avg_pool2d max_pool1d max_pool2d adaptive_avg_pool2d adaptive_max_pool2d "
     "upsample_nearest2d upsample_bilinear2d cross_entropy_loss mse_loss embedding",
     3},
    {"matmul matmul mm bmm addmm baddbmm linear linear scaled_dot_product_attention scaled_dot_product_attention", 1.7},
    {"transpose transpose permute reshape view flatten unflatten unsqueeze squeeze expand select slice slice narrow "
     "unfold unfold diagonal chunk split unbind detach contiguous",
     4},
    {"clone flip roll roll cat cat stack repeat repeat_interleave constant_pad_nd constant_pad_nd pad tril triu "
     "diag_embed pixel_shuffle diff zeros_like full_like",
     3},
    {"index index_select gather index_put index_add index_copy index_fill scatter scatter_add scatter_reduce "
     "masked_scatter select_scatter slice_scatter diagonal_scatter",
     2.3},
    {"add", 2, ProgramBuilder::Form::Functional, growAnyOperator},
});

// Some have a vector and a tail, and some make matrices square, so that a value meets its own transpose.
const std::vector<Shape> kSizes{{2, 3, 4},  {2, 3, 4}, {4},        {2, 8},     {3, 5},    {2, 3, 9},
                                {2, 4, 17}, {1, 2, 6}, {2, 3, 18}, {2, 4, 16}, {2, 3, 33}};

}  // namespace

std::optional<Graph> smallProgram(const Generation& generation) {
  using enum DType;
  Random& random = generation.random;
  SwarmConfig swarm = sequenceSwarm(generation, kSizes, {F32});
  if (generation.filter.dtypes.empty()) {
    const auto anyCommon = [&] { return random.oneOf({F16, BF16, BF16, F64, I64, I64, I32, I8, U8, Bool}); };
    swarm.dtypes.assign(2, random.chance(0.72) ? F32 : anyCommon());
    swarm.dtypes.push_back(random.chance(0.4) ? F32 : anyCommon());
  }
  swarm.chaining = 0.95;
  swarm.reuse = random.oneOf({0.4, 0.85});
  swarm.isLarge = false;
  TensorType type{swarm.dtypes.front(),
                  Shape(random.chance(0.08) ? random.oneOf({0, 5}) : random.oneOf({1, 2, 2, 2, 3, 3, 4, 4, 4, 4}))};
  for (int64_t& extent : type.shape) extent = random.pick(swarm.extents);
  while (elementCount(type.shape) > kSmallTensor / 2) *std::ranges::max_element(type.shape) = 2;
  const size_t operators = generation.operators.value_or(random.oneOf({1, 2, 2, 2, 3, 3, 3, 4, 5}));
  ProgramBuilder builder(random, std::move(swarm), {}, generation.onTrial, operators);
  builder.addInput(sampleInput(random, builder.swarm(), type));
  growSequence(builder, kGroups);
  if (!builder.isFull()) return std::nullopt;
  return builder.finish({});
}

}  // namespace tensift
