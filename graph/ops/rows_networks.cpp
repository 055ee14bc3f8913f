#include "graph/ops/catalogue_rows.h"

namespace tensift {
namespace {

using enum Domain;
using enum Content;
using namespace params;

// By the number of spatial dimensions.
constexpr std::array kImages{tensor(""), tensor("ncl"), tensor("nchw"), tensor("ncdhw")};
constexpr std::array<std::string_view, 4> kWindows{"", "r", "rs", "rst"};
constexpr std::array<std::string_view, 4> kOutputSizes{"", "x", "xy", "xyz"};
constexpr Param kBias = orNone(tensor("o"));
constexpr Param kPerChannel = orNone(tensor("c"));
constexpr Param kEpsilon = oneOf("1e-5, 1e-5, 1e-3, 0.1");
constexpr Param kReduction = oneOf("0, 1, 2");
constexpr Param kMargin = oneOf("0.0, 0.5, 1.0");
constexpr unsigned kPicks = kTies | kJumps | kEitherZero;

constexpr Param strides(int dims) { return several(dims, "1, 1, 2, 3"); }
constexpr Param paddings(int dims) { return several(dims, "0, 0, 1, 1, 2"); }
constexpr Param dilations(int dims) { return several(dims, "1, 1, 1, 2"); }
constexpr Param window(int dims) { return several(dims, "1, 2, 2, 3, 3, 6"); }

std::vector<Param> convolution(int dims) {
  return {kImages[dims], {Role::Filter, kWindows[dims]}, kBias, strides(dims), paddings(dims), dilations(dims),
          size("g")};
}
std::vector<Param> transposedConvolution(int dims) {
  return {kImages[dims],
          {Role::TransposedFilter, kWindows[dims]},
          kBias,
          strides(dims),
          several(dims, "0, 0, 1"),
          several(dims, "0, 0, 0, 1"),
          size("g"),
          maybe(dilations(dims))};
}
std::vector<Param> maxPool(int dims) {
  return {kImages[dims],          window(dims), maybe(strides(dims)), maybe(several(dims, "0, 0, 1")),
          maybe(dilations(dims)), maybe(kFlag)};
}
std::vector<Param> averagePool(int dims) {
  std::vector<Param> params{kImages[dims], window(dims), maybe(strides(dims)), maybe(several(dims, "0, 0, 1")),
                            maybe(kFlag),  maybe(kFlag)};
  if (dims > 1) params.push_back(maybe(oneOf("1, 2, 5")));
  return params;
}
std::vector<Param> resized(int dims) { return {kImages[dims], sizes(kOutputSizes[dims])}; }
// To a size, or with none by factors.
constexpr Param scales(int dims) { return orNone(several(dims, "0.5, 0.7, 1.0, 1.2, 1.5, 2.0, 2.0, 3.0")); }
std::vector<Param> scaled(int dims) { return {kImages[dims], orNone(sizes(kOutputSizes[dims])), scales(dims)}; }
std::vector<Param> interpolated(int dims) {
  return {kImages[dims], orNone(sizes(kOutputSizes[dims])), kFlag, scales(dims)};
}
std::vector<Param> padded(int dims) { return {kImages[dims], several(2 * dims, "0, 0, 1, 1, 2, -1")}; }

const std::vector<Param> kDistance{kSelf, tensor("*"), maybe(kReduction)};
const std::vector<Param> kClassLoss{tensor("nc"), index("n", 'c'), orNone(tensor("c", Positive)), kReduction,
                                    maybe(oneOf("-100, 0"))};

// clang-format off
const std::vector<Operator> kConvolutionRows{
    {"conv1d", kFunctional, convolution(1), Numeric, kAlgebraic | kFiniteOnly},
    {"conv2d", kFunctional, convolution(2), Numeric, kAlgebraic | kFiniteOnly},
    {"conv3d", kFunctional, convolution(3), Numeric, kAlgebraic | kFiniteOnly},
    {"conv_transpose1d", kFunctional, transposedConvolution(1), Numeric, kAlgebraic | kFiniteOnly},
    {"conv_transpose2d", kFunctional, transposedConvolution(2), Numeric, kAlgebraic | kFiniteOnly},
    {"conv_transpose3d", kFunctional, transposedConvolution(3), Numeric, kAlgebraic | kFiniteOnly},
    {"convolution", kTorch, {kImages[2], {Role::Filter, "11"}, kBias, strides(2), paddings(2), dilations(2),
     oneOf("false"), oneOf("[0, 0]"), size("g")}, Numeric, kAlgebraic | kFiniteOnly},
    {"im2col", kAten, {kImages[2], sizes("rs"), dilations(2), paddings(2), strides(2)}, Float},
    {"col2im", kAten, {tensor("n46"), oneOf("[3, 4], [4, 3]"), oneOf("[2, 2]"), oneOf("[1, 1]"), oneOf("[0, 0]"),
     oneOf("[1, 1]")}, Float, kAlgebraic},
};

const std::vector<Operator> kPoolingRows{
    {"max_pool1d", kTorch, maxPool(1), Float, kPicks},
    {"max_pool2d", kTorch, maxPool(2), Numeric, kPicks},
    {"max_pool3d", kTorch, maxPool(3), Numeric, kPicks},
    {"max_pool2d_with_indices", kAten, maxPool(2), Numeric, kPicks},
    {"max_pool3d_with_indices", kAten, maxPool(3), Numeric, kPicks},
    {"avg_pool1d", kFunctional, averagePool(1), Numeric, kAlgebraic},
    {"avg_pool2d", kFunctional, averagePool(2), Numeric, kAlgebraic},
    {"avg_pool3d", kFunctional, averagePool(3), Numeric, kAlgebraic},
    {"adaptive_avg_pool1d", kFunctional, resized(1), Float, kAlgebraic},
    {"adaptive_avg_pool2d", kFunctional, resized(2), Float, kAlgebraic},
    {"adaptive_avg_pool3d", kFunctional, resized(3), Float, kAlgebraic},
    {"adaptive_max_pool1d", kAten, resized(1), Float, kPicks},
    {"adaptive_max_pool2d", kAten, resized(2), Float, kPicks},
    {"adaptive_max_pool3d", kAten, resized(3), Float, kPicks},
    {"fractional_max_pool2d", kAten, {kImages[2], several(2, "1, 2"), sizes("rs"), tensor("nc2", Probability)}, Float,
     kPicks},
    {"max_unpool2d", kAten, {tensor("nc22"), distinct("nc22", '9'), oneOf("[3, 3], [4, 5]")}, Float, kScatters},
};

const std::vector<Operator> kResamplingRows{
    {"constant_pad_nd", kTorch, {kSelf, {Role::Padding}, maybe(kNumber)}},
    {"pad", kFunctional, {kImages[2], several(4, "0, 1, 1, 2"),
     oneOf("'circular', 'circular', 'reflect', 'replicate', 'constant'")}},
    {"reflection_pad1d", kAten, padded(1), Numeric},
    {"reflection_pad2d", kAten, padded(2), Numeric},
    {"reflection_pad3d", kAten, padded(3), Numeric},
    {"replication_pad1d", kAten, padded(1), Numeric},
    {"replication_pad2d", kAten, padded(2), Numeric},
    {"replication_pad3d", kAten, padded(3), Numeric},
    {"upsample_nearest1d", kAten, scaled(1), Numeric},
    {"upsample_nearest2d", kAten, scaled(2), Numeric},
    {"upsample_nearest3d", kAten, scaled(3), Numeric},
    {"_upsample_nearest_exact1d", kAten, scaled(1), Numeric},
    {"_upsample_nearest_exact2d", kAten, scaled(2), Numeric},
    {"_upsample_nearest_exact3d", kAten, scaled(3), Numeric},
    {"upsample_linear1d", kAten, interpolated(1), Float, kComposite | kFiniteOnly},
    {"upsample_bilinear2d", kAten, interpolated(2), Float, kComposite | kFiniteOnly},
    {"upsample_bicubic2d", kAten, interpolated(2), Float, kComposite | kFiniteOnly},
    {"upsample_trilinear3d", kAten, interpolated(3), Float, kComposite | kFiniteOnly},
    {"_upsample_bilinear2d_aa", kAten, interpolated(2), Float, kComposite | kFiniteOnly},
    {"grid_sampler_2d", kTorch, {kImages[2], tensor("nxy2"), oneOf("0, 1, 2"), oneOf("0, 1, 2"), kFlag}, Float,
     kComposite | kJumps | kFiniteOnly},
    {"affine_grid_generator", kTorch, {tensor("n23"), sizes("ncxy"), kFlag}, Float, kComposite | kFiniteOnly},
};

const std::vector<Operator> kNormRows{
    {"layer_norm", kFunctional, {kSelf, sizes("T"), maybe(orNone(tensor("T"))), maybe(orNone(tensor("T"))),
     maybe(kEpsilon)}, Float, kComposite | kNormalizes},
    {"native_layer_norm", kTorch, {kSelf, sizes("T"), orNone(tensor("T")), orNone(tensor("T")), kEpsilon}, Float,
     kComposite},
    {"rms_norm", kFunctional, {kSelf, sizes("T"), orNone(tensor("T")), kEpsilon}, Float, kComposite | kNormalizes},
    {"group_norm", kTorch, {tensor("nc*"), size("g"), maybe(kPerChannel), maybe(kPerChannel), maybe(kEpsilon)}, Float,
     kComposite | kNormalizes},
    {"batch_norm", kTorch, {tensor("nc*"), kPerChannel, kPerChannel, tensor("c"), tensor("c", Positive), oneOf("false"),
     oneOf("0.1"), kEpsilon, oneOf("false")}, Float, kComposite},
    {"native_batch_norm", kTorch, {tensor("nc*"), kPerChannel, kPerChannel, oneOf("none"), oneOf("none"), oneOf("true"),
     oneOf("0.1"), kEpsilon}, Float, kComposite},
    {"instance_norm", kTorch, {tensor("ncl*"), kPerChannel, kPerChannel, oneOf("none"), oneOf("none"), oneOf("true"),
     oneOf("0.1"), kEpsilon, oneOf("false")}, Float, kComposite | kNormalizes},
    {"_weight_norm", kTorch, {kMatrix, tensor("i1"), oneOf("0")}, Float, kComposite | kNormalizes | kPole},
    {"renorm", kTorch, {kMatrices, oneOf("1, 2, 3"), kDim, kPositive}, Float, kComposite},
};

// In `torch`, a loss whose `reduction` is left out takes none, where its schema says the mean.
const std::vector<Operator> kLossRows{
    {"mse_loss", kAten, kDistance, Float, kComposite},
    {"l1_loss", kAten, kDistance, Float, kComposite},
    {"smooth_l1_loss", kAten, {kSelf, tensor("*"), maybe(kReduction), maybe(kMargin)}, Float, kComposite},
    {"huber_loss", kAten, {kSelf, tensor("*"), maybe(kReduction), maybe(kPositive)}, Float, kComposite},
    {"soft_margin_loss", kAten, {kSelf, tensor("*", Sign), maybe(kReduction)}, Float, kComposite},
    {"kl_div", kAten, {kSelf, tensor("*", Probability), maybe(kReduction), maybe("log_target", kFlag)}, Float,
     kComposite | kPole},
    {"binary_cross_entropy", kAten, {tensor("*", Probability), tensor("*", Probability), maybe(orNone(tensor("*"))),
     maybe(kReduction)}, Float, kComposite | kPole},
    {"binary_cross_entropy_with_logits", kAten, {kSelf, tensor("*", Probability), maybe(orNone(tensor("*"))),
     maybe(orNone(tensor("~", Positive))), maybe(kReduction)}, Float, kComposite},
    {"poisson_nll_loss", kTorch, {kSelf, tensor("*", Positive), kFlag, kFlag, kEpsilon, kReduction}, Float,
     kComposite | kPole},
    {"nll_loss", kAten, kClassLoss, Float, kComposite},
    {"nll_loss2d", kAten, {kImages[2], index("nhw", 'c'), orNone(tensor("c", Positive)), kReduction}, Float,
     kComposite},
    {"cross_entropy_loss", kAten, {tensor("nc*"), index("n*", 'c'), orNone(tensor("c", Positive)), kReduction,
     maybe(oneOf("-100, 0")), maybe(oneOf("0.0, 0.1"))}, Float, kComposite},
    {"multi_margin_loss", kAten, {tensor("nc"), index("n", 'c'), maybe(oneOf("1, 2")), maybe(kMargin)}, Float,
     kComposite},
    {"multilabel_margin_loss", kAten, {tensor("nc"), index("nc", 'c'), maybe(kReduction)}, Float, kComposite},
    {"hinge_embedding_loss", kAten, {kSelf, tensor("*", Sign), maybe(kMargin), maybe(kReduction)}, Float, kComposite},
    {"margin_ranking_loss", kAten, {kSelf, tensor("*"), tensor("*", Sign), maybe(kMargin), maybe(kReduction)}, Float,
     kComposite},
    {"cosine_embedding_loss", kAten, {kMatrix, kMatrix, tensor("i", Sign), maybe(kMargin), maybe(kReduction)}, Float,
     kComposite},
    {"triplet_margin_loss", kAten, {kMatrix, kMatrix, kMatrix, maybe(kPositive), maybe(oneOf("1.0, 2.0"))}, Float,
     kComposite},
    {"cosine_similarity", kFunctional, {kSelf, tensor("*"), kDim}, Float, kComposite | kNormalizes | kPole},
    {"pairwise_distance", kFunctional, {kSelf, kPeer, maybe(oneOf("1.0, 2.0, 3.0"))}, Float, kComposite},
    {"cdist", kTorch, {kMatrices, tensor("*kj"), maybe(oneOf("1.0, 2.0, 3.0, inf"))}, Float, kComposite | kFiniteOnly},
    {"pdist", kFunctional, {kMatrix, maybe(oneOf("1.0, 2.0, 3.0"))}, Float, kComposite},
};
// clang-format on

}  // namespace

std::vector<Family> networkFamilies() {
  return {{"convolution", kConvolutionRows},
          {"pooling", kPoolingRows},
          {"resampling", kResamplingRows},
          {"norm", kNormRows},
          {"loss", kLossRows}};
}

}  // namespace tensift
