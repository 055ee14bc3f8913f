#include <numbers>

#include "compiler/rules/pointwise.h"

// Transcendental functions and activations.
namespace tensift::compiler {
namespace {

using std::numbers::sqrt2;

Value tanh(V x) { return unary<Op::Tanh>(x); }
Value sigmoid(V x) { return 1 / (exp(-x) + 1); }
Value clipped(V x, double low, double high) { return minimum(maximum(x, x.number(low)), x.number(high)); }

Value logAddExp(V a, V b, Call& call) {
  const double scale = call.is("logaddexp2") ? std::numbers::ln2 : 1;
  return where(isInfinite(a) & equal(a, b), a, maximum(a, b) + log1p(exp(-abs(a - b) * scale)) / scale);
}

Value timesLog(V x, V y, Call& call) {
  return where(isNan(y), y, where(equal(x, 0), 0, x * (call.is("xlogy") ? log(y) : log1p(y))));
}

Value gelu(V x, Call& call) {
  if (call.text("approximate", "none") == "tanh") {
    return x * 0.5 * (tanh((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi)) + 1);
  }
  return x * 0.5 * (unary<Op::Erf>(x / sqrt2) + 1);
}

Value softplus(V x, Call& call) {
  const double beta = call.real("beta", 1);
  return where(x * beta > call.real("threshold", 20), x, log1p(exp(x * beta)) / beta);
}

Value exponentialUnit(V x, double alpha, double scale, double inputScale) {
  return where(x > 0, x * scale, unary<Op::Expm1>(x * inputScale) * (alpha * scale));
}

Value celu(V x, Call& call) {
  const double alpha = call.real("alpha", 1);
  return exponentialUnit(x, alpha, 1, 1 / alpha);
}

Value hardtanh(V x, Call& call) {
  const double low = call.real("min_val", -1);
  declineIf(!isFloat(x.dtype()), "integers");
  return clipped(x, low, call.real("max_val", 1));
}

Value threshold(V x, Call& call) {
  const Value limit = call.operand("threshold").computedFor(x.dtype());
  return where(atMost(widened(x), limit), call.operand("value").value.to(x.dtype()), x);
}

Value shrink(V x, Call& call) {
  const Value limit = x.number(call.real("lambd", 0.5));
  return where(atMost(abs(x), limit), 0, call.is("hardshrink") ? x : x - binary<Op::CopySign>(limit, x));
}

Value prelu(V x, Call& call) {
  const Value weight = call.tensor("weight").flattened();
  const Value slope = weight.remap(x.shape(), {weight.size(0) == 1 ? 0 : variable(1)});
  return where(x > 0, x, x * slope);
}

Value glu(V x, Call& call) {
  const int64_t dim = call.dim(x.rank(), "dim", -1);
  const Size half = x.size(dim) / 2;
  return x.narrow(dim, 0, half) * sigmoid(x.narrow(dim, half, half));
}

}  // namespace

Rules functionRules() {
  return {
      {"exp", inFloat(exp)},
      {"exp2", inFloat(unary<Op::Exp2>)},
      {"expm1", inFloat(unary<Op::Expm1>)},
      {"log", inFloat(log)},
      {"log2", inFloat(unary<Op::Log2>)},
      {"log10", inFloat(unary<Op::Log10>)},
      {"log1p", inFloat(log1p)},
      {"sin", inFloat(unary<Op::Sin>)},
      {"cos", inFloat(unary<Op::Cos>)},
      {"tan", inFloat(unary<Op::Tan>)},
      {"asin", inFloat(unary<Op::Asin>)},
      {"acos", inFloat(unary<Op::Acos>)},
      {"atan", inFloat(unary<Op::Atan>)},
      {"sinh", inFloat(unary<Op::Sinh>)},
      {"cosh", inFloat(unary<Op::Cosh>)},
      {"tanh", inFloat(tanh)},
      {"asinh", inFloat(unary<Op::Asinh>)},
      {"acosh", inFloat(unary<Op::Acosh>)},
      {"atanh", inFloat(unary<Op::Atanh>)},
      {"erf", inFloat(unary<Op::Erf>)},
      {"erfc", inFloat(unary<Op::Erfc>)},
      {"lgamma", inFloat(unary<Op::Lgamma>)},
      {"sinc", inFloat([](V x) {
         return where(equal(x, 0), 1, unary<Op::Sin>(x * std::numbers::pi) / (x * std::numbers::pi));
       })},
      {"special_entr", inFloat([](V x) { return where(x < 0, -INFINITY, where(equal(x, 0), 0, -x * log(x))); })},
      {"special_ndtr", inFloat([](V x) { return (unary<Op::Erf>(x / sqrt2) + 1) * 0.5; })},
      {"atan2", inCommonFloat(binary<Op::Atan2>)},
      {"logaddexp logaddexp2", inCommonFloat(logAddExp)},
      {"xlogy special_xlog1py", inCommonFloat(timesLog)},

      {"relu", inOwnType([](V x) { return maximum(x, x.number(0)); })},
      {"relu6", inOwnType([](V x) { return clipped(x, 0, 6); })},
      {"hardtanh", inOwnType(hardtanh)},
      {"threshold", inOwnType(threshold)},
      {"hardshrink softshrink", inOwnType(shrink)},
      {"prelu", inOwnType(prelu)},
      {"leaky_relu", inFloat([](V x, Call& call) { return where(x > 0, x, x * call.real("negative_slope", 0.01)); })},
      {"sigmoid", inFloat(sigmoid)},
      {"log_sigmoid", inFloat([](V x) { return minimum(x, x.number(0)) - log1p(exp(-abs(x))); })},
      {"silu", inFloat([](V x) { return x / (exp(-x) + 1); })},
      {"mish", inFloat([](V x) { return x * tanh(log1p(exp(x))); })},
      {"hardswish", inFloat([](V x) { return x * clipped(x + 3, 0, 6) / 6; })},
      {"hardsigmoid", inFloat([](V x) { return clipped(x + 3, 0, 6) / 6; })},
      {"elu", inFloat([](V x, Call& call) { return exponentialUnit(x, call.real("alpha", 1), 1, 1); })},
      {"selu", inFloat([](V x) { return exponentialUnit(x, 1.6732632423543772, 1.0507009873554805, 1); })},
      {"celu", inFloat(celu)},
      {"gelu", inFloat(gelu)},
      {"softplus", inFloat(softplus)},
      {"glu", inFloat(glu)},
  };
}

}  // namespace tensift::compiler
