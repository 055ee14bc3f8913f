#include <cmath>

#include "compiler/rules.h"

namespace tensift::compiler {
namespace {

// left @ right.mT: the rows of one against the rows of the other.
Value rowProducts(const Value& left, const Value& right) {
  const Value terms = left.unsqueeze(left.rank() - 1) * right.unsqueeze(right.rank() - 2);
  return terms.reduce(Op::Add, {terms.rank() - 1}, false);
}

Value matmul(const Value& left, const Value& right) {
  const Value rows = right.rank() == 1 ? right : right.transpose(right.rank() - 2, right.rank() - 1);
  if (left.rank() > 1 && right.rank() > 1) return rowProducts(left, rows);
  const Value terms = left * rows;
  return terms.reduce(Op::Add, {terms.rank() - 1}, false);
}

Decomposition matrixProduct(std::string_view rightName) {
  return [=](Call& call) {
    const Value left = call.tensor();
    const Value right = call.tensor(rightName);
    if (left.dtype() != right.dtype()) call.decline("two dtypes");
    return matmul(widened(left), widened(right)).to(left.dtype());
  };
}

Value linear(Call& call) {
  const Value x = call.tensor("input");
  const Value weight = call.tensor("weight");
  if (x.dtype() != weight.dtype()) call.decline("two dtypes");
  Value result = matmul(widened(x), widened(weight).transpose(0, weight.rank() - 1));
  if (const auto bias = call.optionalTensor("bias")) result = result + bias->to(result.dtype());
  return result.to(x.dtype());
}

Value attention(Call& call) {
  const Value query = call.tensor("query");
  const Value key = call.tensor("key");
  const Value value = call.tensor("value");
  if (!isFloat(query.dtype())) call.decline("integers");
  // Eager lets both of these through unchecked, with results that follow no formula.
  if (key.size(-2) != value.size(-2)) call.decline("keys and values that differ in number");
  const bool isEmpty = product(query.shape()) * product(key.shape()) * product(value.shape()) == 0;
  if (isEmpty) call.decline("an empty operand");
  if (call.optionalTensor("attn_mask")) call.decline("a mask");
  if (call.real("dropout_p", 0) != 0) call.decline("dropout");
  const bool isCausal = call.flag("is_causal");
  const double scale = call.real("scale", NAN);

  Value scores = rowProducts(widened(query), widened(key));
  const int64_t keys = scores.rank() - 1;
  const Value never = scores.number(-INFINITY);
  scores =
      std::isnan(scale) ? scores / sqrt(scores.generate({}, query.size(-1).expr()).to(scores.dtype())) : scores * scale;
  if (isCausal) scores = where(scores.positions(keys - 1) < scores.positions(keys), never, scores);
  // A query that may look at no key gives zeros, not NaN.
  const Value isBlind = equal(scores.reduce(Op::Max, {keys}, true), never);
  return matmul(where(isBlind, scores.number(0), softmax(scores, keys)), widened(value)).to(query.dtype());
}

}  // namespace

Rules productRules() {
  return {
      {"mm", matrixProduct("mat2")},
      {"bmm", matrixProduct("mat2")},
      {"matmul", matrixProduct("other")},
      {"linear", linear},
      {"scaled_dot_product_attention", attention},
  };
}

}  // namespace tensift::compiler
