#include "compiler/rules/pointwise.h"

// Extremes, sorting and searching. NaN is the most extreme value of all, and sorts last.
namespace tensift::compiler {
namespace {

Op extremeOf(const Call& call) { return call.name().ends_with("max") ? Op::Max : Op::Min; }

Value firstPositionOf(Op extreme, const Reduction& r) {
  Expr flat = 0;
  for (const int64_t dim : r.dims) flat = flat * r.x.size(dim).expr() + variable(dim);
  const Value isExtreme = equal(r.x, r.x.reduce(extreme, r.dims, true)) | isNan(r.x);
  return r.over(Op::Min, where(isExtreme, r.x.generate(r.x.shape(), flat), r.x.generate({}, INT64_MAX)));
}

Results extremes(Call& call) {
  Call lookahead = call;
  lookahead.skip("self");
  const bool hasDim = lookahead.peek("dim") != nullptr;
  // With an `out`, eager takes that number for a second operand.
  declineIf(hasDim && (call.is("max") || call.is("min")) && lookahead.out(), "a number and an out");
  const Reduction r(call);
  // No number is the extreme of none, and eager does not always refuse.
  declineIf(r.x.count() == 0, "an empty operand");
  if (call.is("aminmax")) return {r.over(Op::Min, r.x), r.over(Op::Max, r.x)};
  if (call.name().starts_with("arg")) return {firstPositionOf(extremeOf(call), r)};
  const Value value = r.over(extremeOf(call), r.x);
  if (call.name().starts_with('a') || !hasDim) return {value};
  return {value, firstPositionOf(extremeOf(call), r)};
}

Results runningExtreme(Call& call) {
  const Value given = call.tensor();
  const Value x = given.withRank(1);
  const int64_t dim = call.dim(x.rank());
  const Value best = x.scan(extremeOf(call), dim);
  const Value position = where(!(equal(x, best) | isNan(x)), 0, x.positions(dim)).scan(Op::Max, dim);
  return {best.reshape(given.shape()), position.reshape(given.shape())};
}

Value argsort(V given, Call& call) {
  const Value x = given.withRank(1);
  const int64_t dim = call.dim(x.rank(), "dim", -1);
  const bool descending = call.flag("descending");
  call.skip("stable");
  const bool reverses = descending && call.planted(Fault::UnstableDescent);
  const Value order = x.argsort(dim, descending && !reverses);
  return (reverses ? order.narrow(dim, x.size(dim) - 1, x.size(dim), -1) : order).reshape(given.shape());
}

Results sort(Call& call) {
  const Value given = call.tensor();
  const Value x = given.withRank(1);
  const int64_t dim = call.is("msort") ? 0 : call.dim(x.rank(), "dim", -1);
  const Value order = x.argsort(dim, call.flag("descending"));
  call.skip("stable");
  const Value values = x.gather(dim, order).reshape(given.shape());
  if (call.is("msort")) return {values};
  return {values, order.reshape(given.shape())};
}

// The k greatest, or the k-th least.
Results ranked(Call& call) {
  const Value x = call.tensor();
  declineIf(x.rank() == 0, "no dimensions");
  const int64_t k = call.integer("k");
  const int64_t dim = call.dim(x.rank(), "dim", -1);
  if (call.is("topk")) {
    const Value order = x.argsort(dim, call.flag("largest", true)).narrow(dim, 0, k);
    return {x.gather(dim, order), order};
  }
  const Value order = x.argsort(dim, false).narrow(dim, k - 1, 1);
  if (call.flag("keepdim")) return {x.gather(dim, order), order};
  return {x.gather(dim, order).select(dim, 0), order.select(dim, 0)};
}

// For each value, how many boundaries lie before it.
Value search(Call& call) {
  Value boundaries = call.tensor(call.is("bucketize") ? "self" : "sorted_sequence");
  Value values = call.tensor(call.is("bucketize") ? "boundaries" : "self");
  if (call.is("bucketize")) std::swap(boundaries, values);
  declineIf(boundaries.rank() != 1, "several sequences");
  const DType dtype = call.flag("out_int32") ? DType::I32 : DType::I64;
  const int64_t last = values.rank();
  const Value x = values.unsqueeze(last);
  const Value isBefore = !(call.flag("right") ? x < boundaries : atMost(x, boundaries));
  return isBefore.to(DType::I64).reduce(Op::Add, {last}, false).to(dtype);
}

}  // namespace

Rules orderRules() {
  return {
      {"amax amin aminmax max min argmax argmin", extremes},
      {"cummax cummin", runningExtreme},
      {"argsort", inOwnType(argsort)},
      {"sort msort", sort},
      {"topk kthvalue", ranked},
      {"searchsorted bucketize", search},
  };
}

}  // namespace tensift::compiler
