#include "graph/ops/catalogue_rows.h"

namespace tensift {
namespace {

using enum Domain;
using enum Content;
using namespace params;

const std::vector<Param> kAlongDim{kSelf, kDim};
const std::vector<Param> kRunning{kSelf, kDim, maybe("dtype", kDType)};
const std::vector<Param> kOverDims{kSelf, kDims, maybe(kFlag)};
const std::vector<Param> kOverDimsOrAll{kSelf, maybe(kDims), maybe(kFlag)};
const std::vector<Param> kOverDimOrAll{kSelf, maybe(kDim), maybe(kFlag)};
const std::vector<Param> kAccumulation{kSelf, maybe(kDims), maybe(kFlag), maybe("dtype", kDType)};
const std::vector<Param> kSpread{kSelf, kDims, maybe(kFlag), maybe(kFlag)};
const std::vector<Param> kCorrected{kSelf, orNone(kDims), maybe("correction", oneOf("0, 1, 2, 0.5")),
                                    maybe("keepdim", kFlag)};
const std::vector<Param> kQuantile{kSelf, oneOf("0.0, 0.25, 0.5, 1.0"), maybe(kDim), maybe(kFlag),
                                   maybe("interpolation", oneOf("'linear', 'lower', 'higher', 'midpoint', 'nearest'"))};
constexpr Param kOrder = oneOf("0, 1, 2, 2, 3, 0.5, -1, inf, -inf");
constexpr unsigned kPicks = kTies | kJumps | kEitherZero;
constexpr unsigned kRanks = kTies | kJumps | kIndicesOnly;

// clang-format off
const std::vector<Operator> kReductionRows{
    {"sum", kTorch, kAccumulation, Any, kAlgebraic},
    {"nansum", kTorch, kOverDimsOrAll, Any, kAlgebraic},
    {"mean", kTorch, kAccumulation, Float, kAlgebraic},
    {"nanmean", kTorch, kOverDimsOrAll, Float, kAlgebraic},
    {"prod", kTorch, {kSelf, maybe(kDim), maybe(kFlag), maybe("dtype", kDType)}, Any, kAlgebraic | kMultiplies},
    {"sum_to_size", kMethod, {kSelf, sizes("~")}, Any, kAlgebraic},
    {"trace", kTorch, {kMatrix}, Numeric, kAlgebraic},
    {"amax", kTorch, kOverDimsOrAll, Any, kEitherZero},
    {"amin", kTorch, kOverDimsOrAll, Any, kEitherZero},
    {"aminmax", kTorch, {kSelf, maybe("dim", kDim), maybe("keepdim", kFlag)}, Any, kEitherZero},
    {"max", kTorch, kOverDimOrAll, Any, kPicks},
    {"min", kTorch, kOverDimOrAll, Any, kPicks | kNanLowest},
    {"argmax", kTorch, kOverDimOrAll, Numeric, kRanks},
    {"argmin", kTorch, kOverDimOrAll, Numeric, kRanks | kNanLowest},
    {"any", kTorch, kOverDimOrAll, Any, kJumps},
    {"all", kTorch, kOverDimOrAll, Any, kJumps},
    {"count_nonzero", kTorch, {kSelf, maybe(kDims)}, Any, kJumps},
    {"var", kTorch, kSpread, Float, kComposite},
    {"std", kTorch, kSpread, Float, kComposite},
    {"var_mean", kTorch, kCorrected, Float, kComposite},
    {"std_mean", kTorch, kCorrected, Float, kComposite},
    {"logsumexp", kTorch, kOverDims, Any, kComposite},
    {"linalg_vector_norm", kTorch, {kSelf, maybe(kOrder), maybe(kDims), maybe(kFlag)}, Float, kAlgebraic | kPole},
    {"norm", kAten, {kSelf, kOrder, kDims, maybe(kFlag)}, Float, kAlgebraic | kPole},
    {"dist", kTorch, {kSelf, kPeer, maybe(kOrder)}, Float, kAlgebraic | kPole},
    {"trapezoid", kTorch, {kSelf, maybe("dim", kDim)}, Numeric, kAlgebraic},
    {"histc", kTorch, {kSelf, size("k"), oneOf("-2, 0"), oneOf("1, 3")}, Float, kComposite | kJumps | kFiniteOnly},
};

const std::vector<Operator> kScanRows{
    {"cumsum", kTorch, kRunning, Any, kAlgebraic},
    {"cumprod", kTorch, kRunning, Any, kAlgebraic | kMultiplies},
    {"logcumsumexp", kTorch, kAlongDim, Float, kComposite},
    {"cummax", kTorch, kAlongDim, Any, kPicks},
    {"cummin", kTorch, kAlongDim, Any, kPicks | kNanLowest},
    {"diff", kTorch, {kSelf, oneOf("1, 1, 2"), kDim}, Any, kAlgebraic},
    {"cumulative_trapezoid", kTorch, {kSelf, maybe("dim", kDim)}, Numeric, kAlgebraic},
    {"softmax", kTorch, kRunning, Float, kAlgebraic | kNormalizes},
    {"log_softmax", kTorch, kRunning, Float, kComposite | kNormalizes},
    {"_safe_softmax", kAten, kAlongDim, Float, kAlgebraic | kNormalizes},
};

const std::vector<Operator> kSortRows{
    {"sort", kTorch, {kSelf, maybe(kDim), maybe(kFlag)}, Any, kPicks},
    {"argsort", kTorch, {kSelf, named("stable", kFlag), maybe("dim", kDim), maybe("descending", kFlag)}, Any,
     kRanks},
    {"msort", kTorch, {kSelf}, Any, kPicks},
    {"topk", kTorch, {kSelf, size("L"), kDim, maybe(kFlag)}, Numeric, kPicks},
    {"kthvalue", kTorch, {kSelf, size("L"), kDim, maybe(kFlag)}, Numeric, kPicks},
    {"median", kTorch, kOverDimOrAll, Numeric, kPicks | kNanUnranked},
    {"nanmedian", kTorch, kOverDimOrAll, Numeric, kPicks | kNanUnranked},
    {"mode", kTorch, kOverDimOrAll, Any, kPicks | kFiniteOnly | kCountsTies},
    {"quantile", kTorch, kQuantile, Float, kComposite | kTies},
    {"nanquantile", kTorch, kQuantile, Float, kComposite | kTies},
    {"searchsorted", kTorch, {tensor("k", Ascending), orNumber(tensor("ij")), maybe("right", kFlag),
     maybe("out_int32", kFlag)}, Numeric, kJumps | kSearches},
    {"bucketize", kTorch, {kSelf, tensor("k", Ascending), maybe("right", kFlag), maybe("out_int32", kFlag)}, Numeric,
     kJumps | kSearches},
    {"bincount", kTorch, {index("k", '9'), maybe("minlength", oneOf("0, 12"))}, Integral},
    {"_unique2", kAten, {kSelf, oneOf("true"), kFlag, kFlag}, Any, kJumps | kEitherZero | kFiniteOnly},
    {"unique_consecutive", kAten, {kSelf, kFlag, kFlag}, Any, kJumps | kEitherZero},
};
// clang-format on

}  // namespace

std::vector<Family> reductionFamilies() {
  return {{"reduction", kReductionRows}, {"scan", kScanRows}, {"sort", kSortRows}};
}

}  // namespace tensift
