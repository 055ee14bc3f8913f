#include <algorithm>

#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

Value countOver(V x, const Dims& dims) {
  Size count = 1;
  for (const int64_t dim : dims) count = count * x.size(dim);
  return x.number(count);
}

// The operand in the type that the result is computed in, and the result's own type.
std::pair<Value, DType> accumulated(V x, Call& call) {
  const DType dtype = call.dtype(sumType(x.dtype()));
  declineIf(isStorageOnly(dtype), "this dtype");
  return {widened(x.to(dtype)), dtype};
}

Value total(Call& call) {
  const Reduction r(call);
  declineIf(call.is("nansum") && isStorageOnly(r.x.dtype()), "this dtype");
  // An integer could not tell that it came from a NaN.
  const auto [x, dtype] = accumulated(call.is("nansum") ? where(isNan(r.x), 0, r.x) : r.x, call);
  if (call.is("prod")) return r.over(Op::Mul, x).to(dtype);
  // Alone among these, it does not round its operand to half precision first.
  if (call.is("mean")) return mean(r.x.to(x.dtype()), r.dims, r.keep).to(dtype);
  // A sum starts from +0, also over no dimensions.
  const Value sum = r.over(Op::Add, call.is("nanmean") ? where(isNan(x), 0, x) : x) + 0;
  return (call.is("nanmean") ? sum / r.over(Op::Add, equal(x, x).to(x.dtype())) : sum).to(dtype);
}

Value running(Call& call) {
  const Value given = call.tensor();
  const int64_t dim = call.dim(given.rank());
  const auto [x, dtype] = accumulated(given, call);
  return x.scan(call.is("cumsum") ? Op::Add : Op::Mul, dim).to(dtype);
}

Value sumToSize(V x, Call& call) {
  const Sizes shape = call.sizes();
  const int64_t added = x.rank() - std::ssize(shape);
  Dims dims;
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (d < added || shape[d - added] != x.size(d)) dims.push_back(d);
  }
  declineIf(dims.empty(), "nothing to add up");
  return widened(x.to(sumType(x.dtype()))).reduce(Op::Add, dims, true).reshape(shape).to(sumType(x.dtype()));
}

Value trace(V x) { return diagonalOf(x, 0, 0, 1).to(sumType(x.dtype())).reduce(Op::Add, {0}, false); }

Value quantifier(Call& call) {
  const Reduction r(call);
  if (call.is("count_nonzero")) return r.over(Op::Add, r.x.to(DType::Bool).to(DType::I64));
  const Value answer = call.is("all") ? !r.over(Op::Or, !r.x) : r.over(Op::Or, r.x.to(DType::Bool));
  return answer.to(r.x.dtype() == DType::U8 ? DType::U8 : DType::Bool);
}

Results spread(Call& call) {
  const Value given = call.tensor();
  const Dims dims = call.dims(given.rank());
  const double correction = call.nextIs<bool>("unbiased") ? call.real("unbiased") : call.real("correction", 1);
  const bool keep = call.flag("keepdim");
  const Value x = given.to(DType::F64);
  const Value centre = mean(x, dims, true);
  const Value deviation = x - centre;
  const Value count = countOver(x, dims);
  // No elements have no variance, whatever the correction.
  const Value freedom = where(count.to(DType::Bool), maximum(count - correction, x.number(0)), count);
  const Value variance = (deviation * deviation).reduce(Op::Add, dims, keep) / freedom;
  const Value result = (call.name().starts_with("std") ? sqrt(variance) : variance).to(given.dtype());
  if (!call.name().ends_with("_mean")) return {result};
  return {result, centre.reshape(result.shape()).to(given.dtype())};
}

Value logSumExp(Call& call) {
  const Reduction r(call);
  const DType dtype = floatType(r.x.dtype());
  const Value x = r.x.to(computeType(dtype));
  const Value peak = x.reduce(Op::Max, r.dims, true);
  const Value shift = where(isInfinite(peak), 0, peak);
  const Value sum = r.over(Op::Add, exp(x - shift));
  return (log(sum) + shift.reshape(sum.shape())).to(dtype);
}

Value belowPeak(V x, int64_t dim) { return x - x.reduce(Op::Max, {dim}, true); }

Value normalizeAlong(V given, Call& call) {
  const int64_t dim = call.dim(given.rank());
  const DType dtype = call.dtype(given.dtype());
  declineIf(!isFloat(dtype), "integers");
  const Value x = widened(given.to(dtype));
  if (call.is("softmax")) return softmax(x, dim).to(dtype);
  if (call.is("_safe_softmax"))
    return where(equal(x.reduce(Op::Max, {dim}, true), -INFINITY), 0, softmax(x, dim)).to(dtype);
  const Value shifted = belowPeak(x, dim);
  return (shifted - log(exp(shifted).reduce(Op::Add, {dim}, true))).to(dtype);
}

Value differences(Value x, Call& call) {
  const int64_t times = call.integer("n", 1);
  const int64_t dim = call.dim(x.rank(), "dim", -1);
  for (int64_t done = 0; done < times && 0 < x.size(dim); ++done) {
    const Size length = x.size(dim) - 1;
    x = apply(x.dtype() == DType::Bool ? Op::Xor : Op::Sub, {x.narrow(dim, 1, length), x.narrow(dim, 0, length)});
  }
  return x;
}

}  // namespace

Value mean(V x, const Dims& dims, bool keepDims) { return x.reduce(Op::Add, dims, keepDims) / countOver(x, dims); }

Value softmax(V x, int64_t dim) {
  const Value weights = exp(belowPeak(x, dim));
  return weights / weights.reduce(Op::Add, {dim}, true);
}

Rules reductionRules() {
  return {
      {"sum nansum mean nanmean prod", total},
      {"cumsum cumprod", running},
      {"sum_to_size", inOwnType(sumToSize)},
      {"trace", inOwnType(trace)},
      {"any all count_nonzero", quantifier},
      {"var std var_mean std_mean", spread},
      {"logsumexp", logSumExp},
      {"softmax log_softmax _safe_softmax", inOwnType(normalizeAlong)},
      {"diff", inOwnType(differences)},
  };
}

}  // namespace tensift::compiler
