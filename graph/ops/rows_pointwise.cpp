#include "graph/ops/catalogue_rows.h"

namespace tensift {
namespace {

using enum Domain;
using enum Content;
using namespace params;

const std::vector<Param> kUnary{kSelf};
const std::vector<Param> kOfPositive{tensor("*", Positive)};
const std::vector<Param> kOfProbability{tensor("*", Probability)};
const std::vector<Param> kBinary{kSelf, kPeer};
const std::vector<Param> kArithmetic{kSelf, kPeerOrNumber};
const std::vector<Param> kScaledSum{kSelf, kPeerOrNumber, maybe("alpha", kNumber)};
const std::vector<Param> kPolynomial{kSelf, oneOf("0, 1, 2, 3, 5")};
const std::vector<Param> kTwoPositive{tensor("*", Positive), tensor("~", Positive)};
const std::vector<Param> kEach{tensors("*,k")};
const std::vector<Param> kEachPair{tensors("*,k"), tensors("*,k")};
const std::vector<Param> kEachOrNumber{tensors("*,k"), orNumber(tensors("*,k"))};
constexpr Param kExponent = oneOf("0, 1, 2, 3, -1, -2.0, -1.0, -0.5, 0.5, 1.5, 2.0");
constexpr Param kBound = orNone(kNumber);
constexpr unsigned kSingular = kComposite | kPole;

// clang-format off
const std::vector<Operator> kArithmeticRows{
    {"abs", kTorch, kUnary, Numeric},
    {"neg", kTorch, kUnary, Numeric},
    {"positive", kTorch, kUnary, Numeric},
    {"sign", kTorch, kUnary, Numeric, kJumps | kEitherZero},
    {"sgn", kTorch, kUnary, Numeric, kJumps | kEitherZero},
    {"floor", kTorch, kUnary, Numeric, kJumps},
    {"ceil", kTorch, kUnary, Numeric, kJumps},
    {"trunc", kTorch, kUnary, Numeric, kJumps},
    {"round", kTorch, {kSelf, maybe("decimals", oneOf("0, 1, 2, -1"))}, Numeric, kJumps},
    {"frac", kTorch, kUnary, Float, kRounds | kJumps | kEitherZero},
    {"square", kTorch, kUnary, Numeric, kRounds},
    {"reciprocal", kTorch, kUnary, Any, kRounds | kPole},
    {"sqrt", kTorch, kOfPositive, Any, kRounds | kPole},
    {"rsqrt", kTorch, kOfPositive, Any, kAlgebraic | kPole},
    {"add", kTorch, kScaledSum, Any, kRounds},
    {"sub", kTorch, kScaledSum, Numeric, kRounds},
    {"rsub", kTorch, kScaledSum, Numeric, kRounds},
    {"mul", kTorch, kArithmetic, Any, kRounds},
    {"div", kTorch, {kSelf, kPeerOrNumber, maybe("rounding_mode", oneOf("'floor', 'trunc'"))}, Any, kRounds | kPole},
    {"true_divide", kTorch, kArithmetic, Any, kRounds | kPole},
    {"floor_divide", kTorch, kArithmetic, Numeric, kRounds | kJumps | kPole | kEitherZero | kWraps},
    {"remainder", kTorch, kArithmetic, Numeric, kRounds | kJumps | kEitherZero | kWraps},
    {"fmod", kTorch, kArithmetic, Numeric, kRounds | kJumps | kWraps},
    {"pow", kTorch, {kSelf, kPeerOrNumber}, Numeric, kAlgebraic | kPole | kWholeExponent},
    {"float_power", kTorch, {kSelf, kExponent}, Any, kAlgebraic | kPole | kWholeExponent},
    {"addcmul", kTorch, {kSelf, kPeer, kPeer, maybe("value", kNumber)}, Numeric, kAlgebraic},
    {"addcdiv", kTorch, {kSelf, kPeer, kPeer, maybe("value", kNumber)}, Float, kAlgebraic | kPole},
    {"lerp", kTorch, {kSelf, tensor("~"), orNumber(tensor("~"))}, Float, kComposite},
    {"maximum", kTorch, kBinary, Any, kEitherZero},
    {"minimum", kTorch, kBinary, Any, kEitherZero},
    {"fmax", kTorch, kBinary, Any, kEitherZero},
    {"fmin", kTorch, kBinary, Any, kEitherZero},
    {"clamp", kTorch, {kSelf, kBound, maybe(kBound)}, Numeric, kEitherZero},
    {"clamp_min", kTorch, kArithmetic, Any, kEitherZero},
    {"clamp_max", kTorch, kArithmetic, Any, kEitherZero},
    {"nan_to_num", kTorch, {kSelf, maybe(kBound), maybe(kBound), maybe(kBound)}},
    {"heaviside", kTorch, {kSelf, tensor("~")}, Any, kJumps},
    {"copysign", kTorch, kArithmetic, Any, kJumps | kReadsBits},
    {"nextafter", kTorch, kBinary, Float, kRounds | kJumps},
    {"ldexp", kTorch, {kSelf, index("~", '5')}, Any, kAlgebraic},
    {"frexp", kTorch, kUnary, Float, kJumps | kFiniteOnly},
    {"hypot", kTorch, kBinary, Float, kAlgebraic},
    {"gcd", kTorch, kBinary, Integral},
    {"lcm", kTorch, kBinary, Integral},
    {"deg2rad", kTorch, kUnary, Any, kAlgebraic},
    {"rad2deg", kTorch, kUnary, Any, kAlgebraic},
};

const std::vector<Operator> kTranscendentalRows{
    {"exp", kTorch, kUnary, Any, kRounds},
    {"exp2", kTorch, kUnary, Any, kRounds},
    {"expm1", kTorch, kUnary, Any, kComposite},
    {"log", kTorch, kOfPositive, Any, kRounds | kPole},
    {"log2", kTorch, kOfPositive, Any, kRounds | kPole},
    {"log10", kTorch, kOfPositive, Any, kRounds | kPole},
    {"log1p", kTorch, kOfPositive, Any, kRounds | kPole},
    {"logaddexp", kTorch, kBinary, Float, kComposite},
    {"logaddexp2", kTorch, kBinary, Float, kComposite},
    {"logit", kTorch, {tensor("*", Probability), maybe(oneOf("1e-6, 0.1"))}, Any, kSingular},
    {"xlogy", kTorch, {kSelf, orNumber(tensor("~", Positive))}, Any, kSingular},
    {"sin", kTorch, kUnary, Any, kRounds},
    {"cos", kTorch, kUnary, Any, kRounds},
    {"tan", kTorch, kUnary, Any, kRounds | kPole},
    {"asin", kTorch, kOfProbability, Any, kRounds},
    {"acos", kTorch, kOfProbability, Any, kRounds},
    {"atan", kTorch, kUnary, Any, kRounds},
    {"atan2", kTorch, kBinary, Any, kRounds | kJumps},
    {"sinh", kTorch, kUnary, Any, kRounds | kOverflowsEarly},
    {"cosh", kTorch, kUnary, Any, kRounds | kOverflowsEarly},
    {"tanh", kTorch, kUnary, Any, kComposite},
    {"asinh", kTorch, kUnary, Any, kComposite},
    {"acosh", kTorch, kOfPositive, Any, kComposite},
    {"atanh", kTorch, kOfProbability, Any, kSingular},
    {"sinc", kTorch, kUnary, Any, kComposite},
};

const std::vector<Operator> kSpecialRows{
    {"erf", kTorch, kUnary, Any, kComposite},
    {"erfc", kTorch, kUnary, Any, kComposite},
    {"erfinv", kTorch, kOfProbability, Any, kSingular},
    {"lgamma", kTorch, kUnary, Any, kSingular},
    {"digamma", kTorch, kUnary, Any, kSingular},
    {"polygamma", kTorch, {oneOf("0, 1, 2, 3"), tensor("*", Positive)}, Any, kSingular},
    {"mvlgamma", kTorch, {tensor("*", Positive), kStep}, Numeric, kSingular},
    {"igamma", kTorch, kTwoPositive, Float, kSingular},
    {"igammac", kTorch, kTwoPositive, Float, kSingular},
    {"i0", kTorch, kUnary, Any, kComposite},
    {"special_i0e", kTorch, kUnary, Any, kComposite},
    {"special_i1", kTorch, kUnary, Any, kComposite},
    {"special_i1e", kTorch, kUnary, Any, kComposite},
    {"special_erfcx", kTorch, kUnary, Any, kComposite},
    {"special_entr", kTorch, kOfPositive, Any, kSingular},
    {"special_ndtr", kTorch, kUnary, Any, kComposite},
    {"special_ndtri", kTorch, kOfProbability, Any, kSingular},
    {"special_log_ndtr", kTorch, kUnary, Any, kComposite},
    {"special_xlog1py", kTorch, {kSelf, orNumber(tensor("~", Positive))}, Any, kSingular},
    {"special_zeta", kTorch, kTwoPositive, Any, kSingular | kFiniteOnly},
    {"special_airy_ai", kTorch, kUnary, Any, kComposite},
    {"special_bessel_j0", kTorch, kUnary, Any, kComposite},
    {"special_bessel_j1", kTorch, kUnary, Any, kComposite},
    {"special_bessel_y0", kTorch, kOfPositive, Any, kSingular},
    {"special_bessel_y1", kTorch, kOfPositive, Any, kSingular},
    {"special_spherical_bessel_j0", kTorch, kUnary, Any, kComposite},
    {"special_modified_bessel_i0", kTorch, kUnary, Any, kComposite},
    {"special_modified_bessel_i1", kTorch, kUnary, Any, kComposite},
    {"special_modified_bessel_k0", kTorch, kOfPositive, Any, kSingular},
    {"special_modified_bessel_k1", kTorch, kOfPositive, Any, kSingular},
    {"special_scaled_modified_bessel_k0", kTorch, kOfPositive, Any, kSingular},
    {"special_scaled_modified_bessel_k1", kTorch, kOfPositive, Any, kSingular},
    {"special_chebyshev_polynomial_t", kTorch, kPolynomial, Any, kComposite},
    {"special_chebyshev_polynomial_u", kTorch, kPolynomial, Any, kComposite},
    {"special_hermite_polynomial_h", kTorch, kPolynomial, Any, kComposite},
    {"special_hermite_polynomial_he", kTorch, kPolynomial, Any, kComposite},
    {"special_laguerre_polynomial_l", kTorch, kPolynomial, Any, kComposite},
    {"special_legendre_polynomial_p", kTorch, kPolynomial, Any, kComposite},
};

const std::vector<Operator> kActivationRows{
    {"relu", kTorch, kUnary, Numeric, kEitherZero},
    {"relu6", kFunctional, kUnary, Numeric, kEitherZero},
    {"leaky_relu", kFunctional, {kSelf, maybe(kNumber)}, Float, kRounds | kEitherZero},
    {"prelu", kFunctional, {tensor("nc*"), tensor("c")}, Float, kRounds | kEitherZero},
    {"threshold", kFunctional, {kSelf, kNumber, kNumber}, Numeric, kJumps},
    {"hardtanh", kFunctional, {kSelf, maybe(oneOf("-0.1, -0.5, -1.0, -2.0")), maybe(kPositive)}, Float, kEitherZero},
    {"hardshrink", kFunctional, {kSelf, maybe(kPositive)}, Float, kJumps | kEitherZero | kFiniteOnly},
    {"softshrink", kFunctional, {kSelf, maybe(kPositive)}, Float, kComposite | kFiniteOnly},
    {"hardswish", kFunctional, kUnary, Float, kComposite},
    {"hardsigmoid", kFunctional, kUnary, Float, kComposite},
    {"sigmoid", kTorch, kUnary, Any, kAlgebraic},
    {"log_sigmoid", "F.logsigmoid", kUnary, Float, kComposite},
    {"silu", kFunctional, kUnary, Float, kAlgebraic},
    {"mish", kFunctional, kUnary, Float, kComposite},
    {"elu", kFunctional, {kSelf, maybe(kPositive)}, Float, kComposite},
    {"celu", kFunctional, {kSelf, maybe(kPositive)}, Float, kComposite},
    {"selu", kFunctional, kUnary, Float, kComposite},
    {"gelu", kFunctional, {kSelf, maybe("approximate", oneOf("'none', 'tanh'"))}, Float, kComposite},
    {"softplus", kFunctional, {kSelf, maybe(kPositive), maybe(oneOf("1, 20"))}, Float, kComposite},
    {"glu", kFunctional, {kSelf, kDim}, Float, kComposite},
};

const std::vector<Operator> kLogicRows{
    {"eq", kTorch, kArithmetic, Any, kJumps},
    {"ne", kTorch, kArithmetic, Any, kJumps},
    {"lt", kTorch, kArithmetic, Any, kJumps},
    {"le", kTorch, kArithmetic, Any, kJumps},
    {"gt", kTorch, kArithmetic, Any, kJumps},
    {"ge", kTorch, kArithmetic, Any, kJumps},
    {"isclose", kTorch, {kSelf, tensor("~"), maybe(kProbability), maybe(kProbability), maybe(kFlag)}, Any,
     kComposite | kJumps},
    {"isin", kTorch, {kSelf, orNumber(tensor("k")), maybe("invert", kFlag)}, Numeric, kJumps},
    {"isnan", kTorch, kUnary, Any, kJumps},
    {"isinf", kTorch, kUnary, Any, kJumps},
    {"isfinite", kTorch, kUnary, Any, kJumps},
    {"isposinf", kTorch, kUnary, Any, kJumps},
    {"isneginf", kTorch, kUnary, Any, kJumps},
    {"signbit", kTorch, kUnary, Any, kJumps | kReadsBits},
    {"logical_not", kTorch, kUnary, Any, kJumps},
    {"logical_and", kTorch, kBinary, Any, kJumps},
    {"logical_or", kTorch, kBinary, Any, kJumps},
    {"logical_xor", kTorch, kBinary, Any, kJumps},
    {"bitwise_not", kTorch, kUnary, Integral},
    {"bitwise_and", kTorch, kArithmetic, Integral},
    {"bitwise_or", kTorch, kArithmetic, Integral},
    {"bitwise_xor", kTorch, kArithmetic, Integral},
    {"bitwise_left_shift", kTorch, kArithmetic, Integral},
    {"bitwise_right_shift", kTorch, kArithmetic, Integral},
    {"where", kTorch, {tensor("*", Mask), kPeer, kPeerOrNumber}},
    {"masked_fill", kMethod, {kSelf, tensor("~", Mask), kNumber}},
};

const std::vector<Operator> kConversionRows{
    {"to", kMethod, {kSelf, kDType}, Any, kRounds | kCasts},
    {"type_as", kMethod, kBinary, Any, kRounds | kCasts},
    {"_to_copy", kAten, {kSelf, maybe("dtype", kDType), maybe("memory_format", kMemoryFormat)}, Any, kRounds},
    {"copy", kAten, {kSelf, kPeer}, Any, kRounds | kCasts},
    {"complex", kTorch, {kSelf, tensor("~")}, Float},
    {"polar", kTorch, {tensor("*", Positive), tensor("~")}, Float, kComposite},
    {"real", kTorch, kUnary, Float},
    {"imag", kTorch, kUnary, Complex},
    {"angle", kTorch, kUnary, Any, kRounds | kJumps},
    {"conj", kTorch, kUnary, Complex},
    {"conj_physical", kTorch, kUnary, Complex},
    {"resolve_conj", kTorch, kUnary, Complex},
    {"isreal", kTorch, kUnary, Complex, kJumps},
    {"view_as_real", kTorch, kUnary, Complex},
    {"view_as_complex", kTorch, {tensor("*2")}, Float},
    {"fake_quantize_per_tensor_affine", kTorch, {kSelf, kPositive, oneOf("0, 2"), oneOf("0, -8"), oneOf("7, 255")},
     Float, kComposite | kJumps | kFiniteOnly},
};

// What optimizers are made of.
const std::vector<Operator> kForeachRows{
    {"_foreach_abs", kTorch, kEach, Numeric, kExact, kReturnsList},
    {"_foreach_neg", kTorch, kEach, Numeric, kExact, kReturnsList},
    {"_foreach_sign", kTorch, kEach, Numeric, kJumps | kEitherZero, kReturnsList},
    {"_foreach_sqrt", kTorch, kEach, Any, kRounds | kPole, kReturnsList},
    {"_foreach_reciprocal", kTorch, kEach, Any, kRounds | kPole, kReturnsList},
    {"_foreach_norm", kTorch, kEach, Float, kAlgebraic, kReturnsList},
    {"_foreach_add", kTorch, kEachOrNumber, Any, kRounds, kReturnsList},
    {"_foreach_sub", kTorch, kEachOrNumber, Numeric, kRounds, kReturnsList},
    {"_foreach_mul", kTorch, kEachOrNumber, Any, kRounds, kReturnsList},
    {"_foreach_div", kTorch, kEachOrNumber, Any, kRounds | kPole, kReturnsList},
    {"_foreach_pow", kTorch, {tensors("*,k"), kExponent}, Numeric, kAlgebraic | kPole, kReturnsList},
    {"_foreach_maximum", kTorch, kEachPair, Numeric, kEitherZero, kReturnsList},
    {"_foreach_clamp_max", kTorch, kEachOrNumber, Numeric, kEitherZero, kReturnsList},
    {"_foreach_lerp", kTorch, {tensors("*,k"), tensors("*,k"), kNumber}, Float, kComposite, kReturnsList},
    {"_foreach_addcmul", kTorch, {tensors("*,k"), tensors("*,k"), tensors("*,k"), maybe(kNumber)}, Numeric, kAlgebraic,
     kReturnsList},
    {"_foreach_addcdiv", kTorch, {tensors("*,k"), tensors("*,k"), tensors("*,k"), maybe(kNumber)}, Float,
     kAlgebraic | kPole, kReturnsList},
};
// clang-format on

}  // namespace

std::vector<Family> pointwiseFamilies() {
  return {{"arithmetic", kArithmeticRows}, {"transcendental", kTranscendentalRows},
          {"special", kSpecialRows},       {"activation", kActivationRows},
          {"logic", kLogicRows},           {"conversion", kConversionRows},
          {"foreach", kForeachRows}};
}

}  // namespace tensift
