#include "compiler/ir/traversal.h"

namespace tensift::compiler {

Expr substitute(Expr expr, std::span<const Expr> indices, int64_t first) {
  uint64_t changed = 0;
  for (size_t k = 0; k < indices.size(); ++k) {
    if (indices[k] != variable(first + k)) changed |= uint64_t{1} << (first + k);
  }
  if ((expr->variables & changed) == 0) return expr;
  return Rewriter(
      [&](Expr node) { return (node->variables & changed) != 0; },
      [&](Expr old, Expr rebuilt) { return old->op == Op::Variable ? indices[old->payload - first] : rebuilt; })(expr);
}

Expr strideOf(Expr index, int64_t variable) {
  if ((index->variables >> variable & 1U) == 0) return 0;
  if (index->op == Op::Variable) return 1;
  if (index->dtype != DType::I64 || index->op < Op::Add || index->op > Op::Mul) return {};
  const Expr left = strideOf(index[0], variable);
  const Expr right = strideOf(index[1], variable);
  if (!left || !right) return {};
  if (index->op != Op::Mul) return operation(index->op, left, right);
  const auto isSize = [](Expr factor) { return factor->isIndex && factor->variables == 0; };
  if (isSize(index[1])) return left * index[1];
  return isSize(index[0]) ? right * index[0] : Expr();
}

}  // namespace tensift::compiler
