#include <cmath>
#include <numbers>

#include "compiler/rules.h"

namespace tensift::compiler {
namespace {

using Unary = Value (*)(const Value&);
using Binary = Value (*)(const Value&, const Value&);

template <Op op>
Value unary(const Value& x) {
  return apply(op, {x});
}

template <Op op>
Value binary(const Value& a, const Value& b) {
  return apply(op, {a, b});
}

Decomposition inOwnType(Unary formula) {
  return [=](Call& call) { return formula(call.tensor()); };
}

// Computes in a float type, and rounds to the result's once.
Decomposition inFloatWith(Value (*formula)(const Value&, Call&)) {
  return [=](Call& call) {
    const Value x = call.tensor();
    const DType dtype = floatType(x.dtype());
    return formula(x.to(computeType(dtype)), call).to(dtype);
  };
}

template <Unary formula>
Decomposition inFloat() {
  return inFloatWith([](const Value& x, Call&) { return formula(x); });
}

// A number is not rounded to half precision on the way, but a tensor is.
Value forArithmetic(const Operand& operand, DType dtype) {
  return (operand.isNumber ? operand.value : operand.value.to(dtype)).to(computeType(dtype));
}

Decomposition arithmetic(Op op) {
  return [=](Call& call) {
    const Operand a{call.tensor()};
    const Operand b = call.operand("other");
    const DType dtype = op == Op::Div ? floatType(resultType({a, b})) : resultType({a, b});
    Value right = forArithmetic(b, dtype);
    if (op == Op::Add || op == Op::Sub) {
      if (const auto alpha = call.optionalOperand("alpha")) right = right * forArithmetic(*alpha, dtype);
    }
    return apply(op, {forArithmetic(a, dtype), right}).to(dtype);
  };
}

Decomposition inCommonType(Binary formula) {
  return [=](Call& call) {
    const Operand a{call.tensor()};
    const Operand b = call.operand("other");
    const DType dtype = resultType({a, b});
    return formula(a.value.to(dtype), b.value.to(dtype));
  };
}

template <Op op>
Value logical(const Value& a, const Value& b) {
  return apply(op, {a.to(DType::Bool), b.to(DType::Bool)});
}

Value sigmoid(const Value& x) { return x.number(1) / (exp(-x) + 1); }

Value clipped(const Value& x, double low, double high) { return minimum(maximum(x, x.number(low)), x.number(high)); }

Value isInfinite(const Value& x) {
  return isFloat(x.dtype()) ? equal(unary<Op::Abs>(x), x.number(INFINITY))
                            : x.to(DType::Bool).number(0).expand(x.shape());
}

Value gelu(const Value& x, Call& call) {
  if (call.text("approximate", "none") == "tanh") {
    return x * 0.5 * (unary<Op::Tanh>((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi)) + 1);
  }
  return x * 0.5 * (unary<Op::Erf>(x / std::numbers::sqrt2) + 1);
}

Value softplus(const Value& x, Call& call) {
  const double beta = call.real("beta", 1);
  return where(x * beta > call.real("threshold", 20), x, unary<Op::Log1p>(exp(x * beta)) / beta);
}

Value power(Call& call) {
  const Operand base{call.tensor()};
  Call lookahead = call;
  const Operand exponent = call.operand("exponent");
  if (!exponent.isNumber) call.decline("a tensor as the exponent");
  const DType dtype = resultType({base, exponent});
  const Value x = forArithmetic(base, dtype);
  // Eager takes roots here, which differ from pow at -0 and -inf.
  const double value = lookahead.real("exponent", 1);
  if (value == 0.5) return sqrt(x).to(dtype);
  if (value == -0.5) return (x.number(1) / sqrt(x)).to(dtype);
  return apply(Op::Pow, {x, forArithmetic(exponent, dtype)}).to(dtype);
}

Value clamp(Call& call) {
  const Operand x{call.tensor()};
  const auto low = call.optionalOperand("min");
  const auto high = call.optionalOperand("max");
  const DType dtype = resultType({x, low.value_or(x), high.value_or(x)});
  Value result = x.value.to(dtype);
  if (low) result = maximum(result, low->value.to(dtype));
  if (high) result = minimum(result, high->value.to(dtype));
  return result;
}

Value hardtanh(Call& call) {
  const Value x = call.tensor();
  const double low = call.real("min_val", -1);
  return clipped(x, low, call.real("max_val", 1));
}

Value nanToNum(Call& call) {
  const Value x = call.tensor();
  const double forNan = call.real("nan", 0);
  const double forHigh = call.real("posinf", info(x.dtype()).highest);
  const double forLow = call.real("neginf", info(x.dtype()).lowest);
  if (!isFloat(x.dtype())) return x;
  const Value finite = where(isInfinite(x), where(x > 0, x.number(forHigh), x.number(forLow)), x);
  return where(isNan(x), x.number(forNan), finite);
}

Value select(Call& call) {
  const Value condition = call.tensor("condition");
  const Operand a = call.operand("self");
  const Operand b = call.operand("other");
  const DType dtype = resultType({a, b});
  return where(condition.to(DType::Bool), a.value.to(dtype), b.value.to(dtype));
}

Value maskedFill(Call& call) {
  const Value x = call.tensor();
  const Value mask = call.tensor("mask");
  return where(mask, call.operand("value").value.to(x.dtype()), x);
}

Value cast(Call& call) {
  const Value x = call.tensor();
  return x.to(call.dtype("dtype", x.dtype()));
}

Value square(const Value& x) {
  const Value base = x.dtype() == DType::Bool ? x.to(DType::I64) : x;
  return base * base;
}

}  // namespace

Rules pointwiseRules() {
  using V = const Value&;
  return {
      {"abs", inOwnType(unary<Op::Abs>)},
      {"neg", inOwnType(unary<Op::Neg>)},
      {"floor", inOwnType(unary<Op::Floor>)},
      {"ceil", inOwnType(unary<Op::Ceil>)},
      {"trunc", inOwnType(unary<Op::Trunc>)},
      {"round", inOwnType(unary<Op::Round>)},
      {"square", inOwnType(square)},
      {"sign", inOwnType([](V x) { return (x > 0).to(x.dtype()) - (x < 0).to(x.dtype()); })},
      {"relu", inOwnType([](V x) { return maximum(x, x.number(0)); })},
      {"isnan", inOwnType(isNan)},
      {"isinf", inOwnType(isInfinite)},
      {"logical_not", inOwnType([](V x) { return !x; })},
      {"bitwise_not", inOwnType([](V x) { return binary<Op::Xor>(x, x.number(-1)); })},

      {"sqrt", inFloat<sqrt>()},
      {"exp", inFloat<exp>()},
      {"expm1", inFloat<unary<Op::Expm1>>()},
      {"log", inFloat<log>()},
      {"log2", inFloat<unary<Op::Log2>>()},
      {"log1p", inFloat<unary<Op::Log1p>>()},
      {"sin", inFloat<unary<Op::Sin>>()},
      {"cos", inFloat<unary<Op::Cos>>()},
      {"atan", inFloat<unary<Op::Atan>>()},
      {"tanh", inFloat<unary<Op::Tanh>>()},
      {"erf", inFloat<unary<Op::Erf>>()},
      {"sigmoid", inFloat<sigmoid>()},
      {"reciprocal", inFloatWith([](V x, Call&) { return x.number(1) / x; })},
      {"rsqrt", inFloatWith([](V x, Call&) { return x.number(1) / sqrt(x); })},
      {"silu", inFloatWith([](V x, Call&) { return x / (exp(-x) + 1); })},
      {"hardswish", inFloatWith([](V x, Call&) { return x * clipped(x + 3, 0, 6) / 6; })},
      {"hardsigmoid", inFloatWith([](V x, Call&) { return clipped(x + 3, 0, 6) / 6; })},
      {"leaky_relu", inFloatWith([](V x, Call& c) { return where(x > 0, x, x * c.real("negative_slope", 0.01)); })},
      {"elu", inFloatWith([](V x, Call& c) { return where(x > 0, x, unary<Op::Expm1>(x) * c.real("alpha", 1)); })},
      {"gelu", inFloatWith(gelu)},
      {"softplus", inFloatWith(softplus)},

      {"add", arithmetic(Op::Add)},
      {"sub", arithmetic(Op::Sub)},
      {"mul", arithmetic(Op::Mul)},
      {"div", arithmetic(Op::Div)},
      {"maximum", inCommonType(maximum)},
      {"minimum", inCommonType(minimum)},
      {"bitwise_and", inCommonType(binary<Op::And>)},
      {"bitwise_or", inCommonType(binary<Op::Or>)},
      {"bitwise_xor", inCommonType(binary<Op::Xor>)},
      {"eq", inCommonType(equal)},
      {"ne", inCommonType([](V a, V b) { return !equal(a, b); })},
      {"lt", inCommonType([](V a, V b) { return a < b; })},
      {"gt", inCommonType([](V a, V b) { return b < a; })},
      {"le", inCommonType([](V a, V b) { return (a < b) | equal(a, b); })},
      {"ge", inCommonType([](V a, V b) { return (b < a) | equal(a, b); })},
      {"logical_and", inCommonType(logical<Op::And>)},
      {"logical_or", inCommonType(logical<Op::Or>)},
      {"logical_xor", inCommonType(logical<Op::Xor>)},

      {"pow", power},
      {"clamp", clamp},
      {"hardtanh", hardtanh},
      {"nan_to_num", nanToNum},
      {"where", select},
      {"masked_fill", maskedFill},
      {"to", cast},
  };
}

}  // namespace tensift::compiler
