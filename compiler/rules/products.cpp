#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

Value sumOfProducts(V a, V b) {
  const Value terms = a * b;
  return terms.reduce(Op::Add, {terms.rank() - 1}, false);
}

// left @ right.mT: the rows of one against the rows of the other.
Value rowProducts(V left, V right) {
  return sumOfProducts(left.unsqueeze(left.rank() - 1), right.unsqueeze(right.rank() - 2));
}

// In the type that it is computed in.
Value matmul(V left, V right) {
  declineIf(left.dtype() != right.dtype() || isStorageOnly(left.dtype()), "these dtypes");
  const Value rows = widened(right.rank() == 1 ? right : right.transpose(right.rank() - 2, right.rank() - 1));
  return left.rank() > 1 && right.rank() > 1 ? rowProducts(widened(left), rows) : sumOfProducts(widened(left), rows);
}

Value matrixProduct(V left, Call& call) { return matmul(left, call.tensor("other")).to(left.dtype()); }

Value inner(V left, Call& call) {
  const Value right = call.tensor("other");
  declineIf(left.rank() == 0 || right.rank() == 0 || right.rank() > 2, "these ranks");
  return matmul(left, right.transpose(0, right.rank() - 1)).to(left.dtype());
}

Value kron(V a, V b) {
  declineIf(a.rank() != 2 || b.rank() != 2, "other ranks than 2");
  const Sizes shape{a.size(0) * b.size(0), a.size(1) * b.size(1)};
  const Exprs block = exprsOf(b.shape());
  return a.remap(shape, {variable(0) / block[0], variable(1) / block[1]}) *
         b.remap(shape, {variable(0) % block[0], variable(1) % block[1]});
}

// A factor of 0 drops its term, NaN and all.
Value scaledProduct(V x, Call& call) {
  const Value left = call.tensor("mat1");
  Value product = matmul(left, call.tensor("mat2"));
  declineIf(x.dtype() != left.dtype() || left.count() == 0, "this form");
  if (call.is("addbmm")) product = product.reduce(Op::Add, {0}, false);
  const double beta = call.real("beta", 1);
  const double alpha = call.real("alpha", 1);
  // Whether the product is computed, and when it is scaled, depends on the library.
  declineIf(alpha == 0 || !std::isfinite(alpha) ||
                (!isFloat(x.dtype()) && (alpha != std::trunc(alpha) || beta != std::trunc(beta))),
            "this factor");
  return (beta == 0 ? product * alpha : widened(x) * beta + product * alpha).to(x.dtype());
}

Value linear(Call& call) {
  const Value x = call.tensor("input");
  const Value weight = call.tensor("weight");
  Value result = matmul(x, weight.transpose(0, weight.rank() - 1));
  if (const auto bias = call.optionalTensor("bias")) result = result + bias->to(result.dtype());
  return result.to(x.dtype());
}

Value vectorDot(Call& call) {
  const Value x = call.tensor("x");
  const Value terms = widened(x) * widened(call.tensor("y"));
  return terms.reduce(Op::Add, {call.dim(terms.rank(), "dim", -1)}, false).to(x.dtype());
}

Value attention(Call& call) {
  const Value query = call.tensor("query");
  const Value key = call.tensor("key");
  const Value value = call.tensor("value");
  declineIf(!isFloat(query.dtype()), "integers");
  // Eager lets both of these through unchecked, with results that follow no formula.
  declineIf(key.size(-2) != value.size(-2), "keys and values that differ in number");
  declineIf(query.count() * key.count() * value.count() == 0, "an empty operand");
  const std::optional<Value> mask = call.optionalTensor("attn_mask");
  declineIf(call.real("dropout_p", 0) != 0, "dropout");
  const bool isCausal = call.flag("is_causal");
  const double scale = call.real("scale", NAN);

  Value scores = rowProducts(widened(query), widened(key));
  const int64_t keys = scores.rank() - 1;
  scores = std::isnan(scale) ? scores / sqrt(scores.number(query.size(-1))) : scores * scale;
  if (isCausal) scores = where(scores.positions(keys - 1) < scores.positions(keys), -INFINITY, scores);
  if (mask)
    scores = mask->dtype() == DType::Bool ? where(!*mask, -INFINITY, scores) : scores + mask->to(scores.dtype());
  // A query that may look at no key gives zeros, not NaN.
  const Value isBlind = equal(scores.reduce(Op::Max, {keys}, true), -INFINITY);
  return matmul(where(isBlind, 0, softmax(scores, keys)), widened(value)).to(query.dtype());
}

}  // namespace

Rules productRules() {
  return {
      {"mm bmm matmul mv dot vdot", inOwnType(matrixProduct)},
      {"inner", inOwnType(inner)},
      {"outer", inCommonType([](V a, V b) { return a.unsqueeze(1) * b; })},
      {"kron", inCommonType(kron)},
      {"addmm addmv addbmm baddbmm", inOwnType(scaledProduct)},
      {"linear", linear},
      {"linalg_vecdot", vectorDot},
      {"scaled_dot_product_attention", attention},
  };
}

}  // namespace tensift::compiler
