#include <cmath>

#include "compiler/rules.h"

namespace tensift::compiler {
namespace {

// The operand and the arguments `dim` and `keepdim`, as most reductions take them.
struct Reduction {
  explicit Reduction(Call& call) : x(call.tensor()), dims(call.dims(x.rank())), keep(call.flag("keepdim")) {}

  Value over(Op combine, const Value& values) const { return values.reduce(combine, dims, keep); }

  Value x;
  Shape dims;
  bool keep;
};

DType sumType(DType dtype) { return isFloat(dtype) ? dtype : DType::I64; }

Value countOver(const Value& x, const Shape& dims) {
  Size count = 1;
  for (const int64_t dim : dims) count = count * x.size(dim);
  return x.generate({}, count.expr()).to(x.dtype());
}

Value mean(const Value& x, const Shape& dims, bool keep) { return x.reduce(Op::Add, dims, keep) / countOver(x, dims); }

Value centred(const Value& x, const Shape& dims) { return x - mean(x, dims, true); }

Decomposition accumulation(Op combine) {
  return [=](Call& call) {
    const Reduction r(call);
    const DType dtype = sumType(r.x.dtype());
    return r.over(combine, r.x.to(computeType(dtype))).to(dtype);
  };
}

Decomposition running(Op combine) {
  return [=](Call& call) {
    const Value x = call.tensor();
    const DType dtype = sumType(x.dtype());
    return x.to(computeType(dtype)).scan(combine, call.dim(x.rank())).to(dtype);
  };
}

Decomposition extreme(Op combine) {
  return [=](Call& call) {
    const Reduction r(call);
    return r.over(combine, r.x);
  };
}

// The first position that holds the extreme. NaN is the most extreme value of all.
Decomposition extremePosition(Op combine) {
  return [=](Call& call) {
    const Reduction r(call);
    Expr flat = integer(0);
    for (const int64_t dim : r.dims) flat = flat * r.x.size(dim).expr() + variable(dim);
    const Value isExtreme = equal(r.x, r.x.reduce(combine, r.dims, true)) | isNan(r.x);
    return r.over(Op::Min, where(isExtreme, r.x.generate(r.x.shape(), flat), r.x.generate({}, integer(INT64_MAX))));
  };
}

// Counts the witnesses, so that an empty range needs no rule of its own.
Decomposition quantifier(bool forAll) {
  return [=](Call& call) {
    const Reduction r(call);
    const Value witnesses = r.over(Op::Add, (forAll ? !r.x : r.x.to(DType::Bool)).to(DType::I64));
    return (forAll ? !witnesses : witnesses > 0).to(r.x.dtype() == DType::U8 ? DType::U8 : DType::Bool);
  };
}

Value average(Call& call) {
  const Reduction r(call);
  return mean(widened(r.x), r.dims, r.keep).to(r.x.dtype());
}

Results bothExtremes(Call& call) {
  const Reduction r(call);
  return {r.over(Op::Min, r.x), r.over(Op::Max, r.x)};
}

Value variance(Call& call) {
  const Value x = call.tensor();
  const Shape dims = call.dims(x.rank());
  const double correction = call.flag("unbiased", true) ? 1 : 0;
  const Value deviation = centred(widened(x), dims);
  const Value freedom = maximum(countOver(deviation, dims) + -correction, deviation.number(0));
  return ((deviation * deviation).reduce(Op::Add, dims, call.flag("keepdim")) / freedom).to(x.dtype());
}

Value logSumExp(Call& call) {
  const Reduction r(call);
  const DType dtype = floatType(r.x.dtype());
  const Value x = r.x.to(computeType(dtype));
  const Value peak = x.reduce(Op::Max, r.dims, true);
  const Value shift = where(equal(apply(Op::Abs, {peak}), x.number(INFINITY)), x.number(0), peak);
  const Value total = r.over(Op::Add, exp(x - shift));
  return (log(total) + shift.reshape(total.shape())).to(dtype);
}

Value belowPeak(const Value& x, int64_t dim) { return x - x.reduce(Op::Max, {dim}, true); }

Value logSoftmax(const Value& x, int64_t dim) {
  const Value shifted = belowPeak(x, dim);
  return shifted - log(exp(shifted).reduce(Op::Add, {dim}, true));
}

Decomposition alongDim(Value (*formula)(const Value&, int64_t)) {
  return [=](Call& call) {
    const Value x = call.tensor();
    if (!isFloat(x.dtype())) call.decline("integers");
    return formula(widened(x), call.dim(x.rank())).to(x.dtype());
  };
}

Value layerNorm(Call& call) {
  const Value x = call.tensor("input");
  Shape dims = call.integers("normalized_shape");
  for (size_t d = 0; d < dims.size(); ++d) dims[d] = x.rank() - 1 - d;
  const auto weight = call.optionalTensor("weight");
  const auto bias = call.optionalTensor("bias");
  const Value deviation = centred(widened(x), dims);
  Value result = deviation / sqrt(mean(deviation * deviation, dims, true) + call.real("eps", 1e-5));
  if (weight) result = result * weight->to(result.dtype());
  if (bias) result = result + bias->to(result.dtype());
  return result.to(x.dtype());
}

}  // namespace

Value softmax(const Value& x, int64_t dim) {
  const Value weights = exp(belowPeak(x, dim));
  return weights / weights.reduce(Op::Add, {dim}, true);
}

Rules reductionRules() {
  return {
      {"sum", accumulation(Op::Add)},
      {"prod", accumulation(Op::Mul)},
      {"cumsum", running(Op::Add)},
      {"cumprod", running(Op::Mul)},
      {"amax", extreme(Op::Max)},
      {"amin", extreme(Op::Min)},
      {"aminmax", bothExtremes},
      {"argmax", extremePosition(Op::Max)},
      {"argmin", extremePosition(Op::Min)},
      {"any", quantifier(false)},
      {"all", quantifier(true)},
      {"mean", average},
      {"var", variance},
      {"logsumexp", logSumExp},
      {"softmax", alongDim(softmax)},
      {"log_softmax", alongDim(logSoftmax)},
      {"layer_norm", layerNorm},
  };
}

}  // namespace tensift::compiler
