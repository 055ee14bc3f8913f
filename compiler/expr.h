#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compiler/scalar.h"

namespace tensift::compiler {

struct ExprNode;

// An immutable scalar expression. Sizes, indices and the bodies of loops are all of this one type.
using Expr = std::shared_ptr<const ExprNode>;

struct ExprNode {
  Op op;
  DType dtype;
  // The number of a Constant; which symbol, variable or buffer for the other leaves.
  Cell payload;
  // For a Load, its indices.
  std::vector<Expr> operands;
  // Bit k is set if loop variable k occurs.
  uint64_t variables;
  // The operations in it, counted as in a tree.
  int64_t weight;
};

constexpr size_t kMaxLoopDepth = 64;

Expr constant(DType dtype, Cell value);
inline Expr integer(int64_t value) { return constant(DType::I64, value); }
Expr symbol(int64_t id);
Expr variable(int64_t depth);
// The first `count` loop variables.
std::vector<Expr> variables(size_t count);
Expr load(int64_t buffer, DType dtype, std::vector<Expr> indices);
// Folds constants, and the identities of index arithmetic.
Expr operation(Op op, DType dtype, std::vector<Expr> operands);

inline Expr operator+(Expr a, Expr b) { return operation(Op::Add, DType::I64, {std::move(a), std::move(b)}); }
inline Expr operator-(Expr a, Expr b) { return operation(Op::Sub, DType::I64, {std::move(a), std::move(b)}); }
inline Expr operator*(Expr a, Expr b) { return operation(Op::Mul, DType::I64, {std::move(a), std::move(b)}); }
inline Expr operator/(Expr a, Expr b) { return operation(Op::Div, DType::I64, {std::move(a), std::move(b)}); }
inline Expr operator%(Expr a, Expr b) { return operation(Op::Mod, DType::I64, {std::move(a), std::move(b)}); }

// Rebuilds bottom-up, passing each leaf through `replace` once, a load after its indices. What was shared stays shared.
Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& replace);

// Puts indices[k] in the place of loop variable k.
Expr substitute(const Expr& expr, const std::vector<Expr>& indices);

// The distinct nodes, operands before their users.
std::vector<const ExprNode*> postOrder(const Expr& expr);

// The value of an expression over constants and symbols alone.
int64_t evaluateSize(const Expr& expr, std::span<const int64_t> symbols);

}  // namespace tensift::compiler
