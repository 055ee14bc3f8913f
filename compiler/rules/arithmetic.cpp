#include <numbers>

#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

Value sum(Call& call) {
  Operand a = call.operand("self");
  Operand b = call.operand("other");
  const DType dtype = resultType({a, b});
  if (call.is("rsub")) std::swap(a, b);
  Value right = widened(b.value.to(dtype));
  if (const auto alpha = call.optionalOperand("alpha")) right = right * widened(alpha->value.to(dtype));
  return apply(call.is("add") ? Op::Add : Op::Sub, {widened(a.value.to(dtype)), right}).to(dtype);
}

// Beside a half-precision tensor, a second operand of one element keeps its precision.
Value asFactor(const Operand& operand, DType dtype) {
  return operand.value.count() == 1 ? operand.value.to(computeType(dtype)) : operand.computedFor(dtype);
}

Value multiplication(Call& call) {
  const Operand a = call.operand("self");
  const Operand b = call.operand("other");
  const DType dtype = resultType({a, b});
  return (widened(a.value.to(dtype)) * asFactor(b, dtype)).to(dtype);
}

Value differInSign(V a, V b) { return (a < 0) ^ (b < 0); }

// As Python divides floats.
Value floorOfQuotient(V a, V b) {
  const Value rest = binary<Op::Mod>(a, b);
  const Value exact = (a - rest) / b;
  const Value quotient = where((!equal(rest, 0)) & differInSign(rest, b), exact - 1, exact);
  const Value below = unary<Op::Floor>(quotient);
  const Value nearest = where(quotient - below > 0.5, below + 1, below);
  return where(equal(b, 0), a / b, where(equal(quotient, 0), binary<Op::CopySign>(a.number(0), a / b), nearest));
}

Value truncatedQuotient(V a, V b) {
  if (isFloat(a.dtype())) return unary<Op::Trunc>(a / b);
  return a / b + (differInSign(a, b) & binary<Op::Mod>(a, b).to(DType::Bool)).to(a.dtype());
}

Value quotient(Call& call) {
  const Operand a = call.operand("self");
  const Operand b = call.operand("other");
  const std::string rounding = call.is("floor_divide") ? "floor" : call.text("rounding_mode", "");
  const DType dtype = rounding.empty() ? floatType(resultType({a, b})) : resultType({a, b});
  if (rounding.empty()) return (widened(a.value.to(dtype)) / asFactor(b, dtype)).to(dtype);
  // Eager's kernels round at different steps, which moves the result by a whole 1.
  declineIf(isHalf(dtype), "rounding in half precision");
  const Value x = a.value.to(dtype);
  const Value y = b.value.to(dtype);
  if (rounding == "trunc") return truncatedQuotient(x, y);
  return isFloat(dtype) ? floorOfQuotient(x, y) : x / y;
}

Value remainder(V a, V b, Call& call) {
  const Value rest = binary<Op::Mod>(a, b);
  if (!isFloat(a.dtype())) return rest;
  return where(call.planted(Fault::ZeroRemainder) ? differInSign(rest, b) : (!equal(rest, 0)) & differInSign(rest, b),
               rest + b, rest);
}

Value fmod(V a, V b) { return isFloat(a.dtype()) ? binary<Op::Mod>(a, b) : a - truncatedQuotient(a, b) * b; }

Value power(Call& call) {
  const Operand base{call.tensor()};
  const double number = call.nextIs<double>("exponent") ? *call.peek("exponent")->as<double>() : NAN;
  const Operand exponent = call.operand("exponent");
  const DType dtype = call.is("float_power") ? DType::F64 : resultType({base, exponent});
  const Value x = base.computedFor(dtype);
  // Eager takes roots here, which differ from pow at -0 and -inf, but for one dtype.
  if (number == 0.5 && dtype != DType::F16) return sqrt(x).to(dtype);
  if (number == -0.5 && dtype != DType::F16) return (1 / sqrt(x)).to(dtype);
  return binary<Op::Pow>(x, widened(exponent.value.to(dtype))).to(dtype);
}

Value scaledSum(Call& call) {
  const Operand x{call.tensor()};
  const Operand a{call.tensor("tensor1")};
  const Operand b{call.tensor("tensor2")};
  const DType dtype = resultType({x, a, b});
  Value term = a.computedFor(dtype);
  if (const auto scale = call.optionalOperand("value")) term = scale->computedFor(dtype) * term;
  return (x.computedFor(dtype) + apply(call.is("addcmul") ? Op::Mul : Op::Div, {term, b.computedFor(dtype)})).to(dtype);
}

Value lerp(Call& call) {
  const Value start = call.tensor();
  const Value end = call.tensor("end");
  const Operand given = call.operand("weight");
  declineIf(!given.isNumber && given.value.dtype() != start.dtype(), "two dtypes");
  const Value weight = given.computedFor(start.dtype());
  const Value span = widened(end) - widened(start);
  return where(abs(weight) < 0.5, widened(start) + weight * span, widened(end) + (weight - 1) * span).to(start.dtype());
}

Value clamp(Call& call) {
  const Operand x{call.tensor()};
  const auto low = call.is("clamp_max") ? std::nullopt : call.optionalOperand("min");
  const auto high = call.is("clamp_min") ? std::nullopt : call.optionalOperand("max");
  const DType dtype = resultType({x, low.value_or(x), high.value_or(x)});
  Value result = x.value.to(dtype);
  if (low) result = maximum(result, low->value.to(dtype));
  if (high) result = minimum(result, high->value.to(dtype));
  return result;
}

Value nanToNum(V x, Call& call) {
  const double forNan = call.real("nan", 0);
  const double forHigh = call.real("posinf", info(x.dtype()).highest);
  const double forLow = call.real("neginf", info(x.dtype()).lowest);
  if (!isFloat(x.dtype())) return x;
  return where(isNan(x), forNan, where(isInfinite(x), where(x > 0, forHigh, x.number(forLow)), x));
}

Value round(V x, Call& call) {
  const int64_t decimals = call.integer("decimals", 0);
  if (decimals == 0) return unary<Op::Round>(x);
  const Value wide = widened(x);
  const Value scale = wide.number(std::pow(10, std::abs(decimals)));
  return (decimals > 0 ? unary<Op::Round>(wide * scale) / scale : unary<Op::Round>(wide / scale) * scale).to(x.dtype());
}

template <Op op>
Value ignoringNan(V a, V b) {
  return where(isNan(a), b, where(isNan(b), a, binary<op>(a, b)));
}

Value square(V x) {
  const Value base = x.dtype() == DType::Bool ? x.to(DType::I64) : x;
  return base * base;
}

// It overflows as C++ does, where narrower integers are computed as int.
Value leastCommonMultiple(V a, V b) {
  const DType dtype = promote(a.dtype(), DType::I32);
  return abs(a.to(dtype) / binary<Op::Gcd>(a, b).to(dtype) * b.to(dtype)).to(a.dtype());
}

Value conversion(Call& call) {
  const Value x = call.tensor();
  const DType dtype = call.is("type_as") ? call.tensor("other").dtype() : call.dtype(x.dtype());
  if (call.is("_to_copy")) call.skip("memory_format");
  return x.to(dtype);
}

Value copy(Call& call) {
  const Value x = call.tensor();
  const Value source = call.tensor("src");
  return source.to(x.dtype()).expand(x.shape());
}

}  // namespace

Rules arithmeticRules() {
  constexpr double kRadian = 180 / std::numbers::pi;
  return {
      {"positive real", inOwnType(std::identity())},
      {"abs", inOwnType(abs)},
      {"neg", inOwnType(unary<Op::Neg>)},
      {"floor", inOwnType(unary<Op::Floor>)},
      {"ceil", inOwnType(unary<Op::Ceil>)},
      {"trunc", inOwnType(unary<Op::Trunc>)},
      {"round", inOwnType(round)},
      {"square", inOwnType(square)},
      {"sign sgn", inOwnType(signOf)},
      {"nan_to_num", inOwnType(nanToNum)},
      {"frac", inFloat([](V x) { return x - unary<Op::Trunc>(x); })},
      {"reciprocal", inFloat([](V x) { return 1 / x; })},
      {"sqrt", inFloat(sqrt)},
      {"rsqrt", inFloat([](V x) { return 1 / sqrt(x); })},
      {"deg2rad", inFloat([](V x) { return x * (1 / kRadian); })},
      {"rad2deg", inFloat([](V x) { return x * kRadian; })},
      {"angle", inFloat([](V x) { return where(isNan(x), x, where(x < 0, std::numbers::pi, x.number(0))); })},
      {"add sub rsub", sum},
      {"mul", multiplication},
      {"div true_divide floor_divide", quotient},
      {"remainder", inCommonType(remainder)},
      {"fmod", inCommonType(fmod)},
      {"pow float_power", power},
      {"addcmul addcdiv", scaledSum},
      {"lerp", lerp},
      {"maximum", inCommonType(maximum)},
      {"minimum", inCommonType(minimum)},
      {"fmax", inCommonType(ignoringNan<Op::Max>)},
      {"fmin", inCommonType(ignoringNan<Op::Min>)},
      {"clamp clamp_min clamp_max", clamp},
      {"heaviside", inCommonType([](V x, V atZero) { return where(equal(x, 0), atZero, (x > 0).to(x.dtype())); })},
      {"copysign", inCommonFloat(binary<Op::CopySign>)},
      {"hypot", inCommonFloat(binary<Op::Hypot>)},
      {"gcd", inCommonType(binary<Op::Gcd>)},
      {"lcm", inCommonType(leastCommonMultiple)},
      {"to type_as _to_copy", conversion},
      {"copy", copy},
      {"_foreach_add _foreach_sub _foreach_mul _foreach_div _foreach_neg _foreach_abs", std::mem_fn(&Call::itemByItem)},
  };
}

}  // namespace tensift::compiler
