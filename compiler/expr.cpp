#include "compiler/expr.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

Expr makeNode(Op op, DType dtype, Cell payload, std::vector<Expr> operands) {
  ExprNode node{op, dtype, payload, std::move(operands), op == Op::Variable ? uint64_t{1} << payload : 0, 1};
  for (const Expr& operand : node.operands) {
    node.variables |= operand->variables;
    node.weight += operand->weight;
  }
  return std::make_shared<const ExprNode>(std::move(node));
}

bool isConstant(const Expr& expr) { return expr->op == Op::Constant; }

bool isInteger(const Expr& expr, int64_t value) { return isConstant(expr) && expr->payload == value; }

Expr foldIndexIdentity(Op op, const Expr& a, const Expr& b) {
  if ((op == Op::Add || op == Op::Sub) && isInteger(b, 0)) return a;
  if (op == Op::Add && isInteger(a, 0)) return b;
  if ((op == Op::Mul || op == Op::Div) && isInteger(b, 1)) return a;
  if (op == Op::Mul && isInteger(a, 1)) return b;
  if (op == Op::Mul && (isInteger(a, 0) || isInteger(b, 0))) return integer(0);
  if (op == Op::Mod && isInteger(b, 1)) return integer(0);
  return nullptr;
}

Expr rewriteShared(const Expr& expr, const std::function<Expr(const Expr&)>& replace,
                   std::unordered_map<const ExprNode*, Expr>& done) {
  if (expr->operands.empty()) return replace(expr);
  if (const auto known = done.find(expr.get()); known != done.end()) return known->second;
  std::vector<Expr> operands;
  operands.reserve(expr->operands.size());
  for (const Expr& operand : expr->operands) operands.push_back(rewriteShared(operand, replace, done));
  const bool isLoad = expr->op == Op::Load;
  Expr rebuilt = expr;
  if (operands != expr->operands) {
    rebuilt = isLoad ? load(expr->payload, expr->dtype, std::move(operands))
                     : operation(expr->op, expr->dtype, std::move(operands));
  }
  return done[expr.get()] = isLoad ? replace(rebuilt) : rebuilt;
}

void collect(const ExprNode* node, std::unordered_set<const ExprNode*>& seen, std::vector<const ExprNode*>& order) {
  if (!seen.insert(node).second) return;
  for (const Expr& operand : node->operands) collect(operand.get(), seen, order);
  order.push_back(node);
}

}  // namespace

Expr constant(DType dtype, Cell value) { return makeNode(Op::Constant, dtype, value, {}); }

Expr symbol(int64_t id) { return makeNode(Op::Symbol, DType::I64, id, {}); }

Expr variable(int64_t depth) {
  static const std::vector<Expr> kVariables = [] {
    std::vector<Expr> all;
    all.reserve(kMaxLoopDepth);
    for (size_t k = 0; k < kMaxLoopDepth; ++k) all.push_back(makeNode(Op::Variable, DType::I64, k, {}));
    return all;
  }();
  if (depth >= std::ssize(kVariables)) throw Unsupported("a tensor with more than 64 dimensions");
  return kVariables[depth];
}

std::vector<Expr> variables(size_t count) {
  std::vector<Expr> result;
  result.reserve(count);
  for (size_t k = 0; k < count; ++k) result.push_back(variable(k));
  return result;
}

Expr load(int64_t buffer, DType dtype, std::vector<Expr> indices) {
  return makeNode(Op::Load, dtype, buffer, std::move(indices));
}

Expr operation(Op op, DType dtype, std::vector<Expr> operands) {
  const Expr& first = operands.front();
  const Expr& last = operands.back();
  if (op == Op::Select) {
    if (isConstant(first)) return operands[first->payload != 0 ? 1 : 2];
  } else if (std::ranges::all_of(operands, isConstant)) {
    return constant(dtype, op == Op::Cast ? convert(first->payload, first->dtype, dtype)
                                          : evaluate(op, first->dtype, first->payload, last->payload));
  } else if (dtype == DType::I64) {
    if (Expr folded = foldIndexIdentity(op, first, last)) return folded;
  }
  return makeNode(op, dtype, 0, std::move(operands));
}

Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  std::unordered_map<const ExprNode*, Expr> done;
  return rewriteShared(expr, replace, done);
}

Expr substitute(const Expr& expr, const std::vector<Expr>& indices) {
  if (expr->variables == 0 || indices == variables(indices.size())) return expr;
  return rewrite(expr, [&](const Expr& node) { return node->op == Op::Variable ? indices[node->payload] : node; });
}

std::vector<const ExprNode*> postOrder(const Expr& expr) {
  std::unordered_set<const ExprNode*> seen;
  std::vector<const ExprNode*> order;
  collect(expr.get(), seen, order);
  return order;
}

int64_t evaluateSize(const Expr& expr, std::span<const int64_t> symbols) {
  if (expr->op == Op::Constant) return expr->payload;
  if (expr->op == Op::Symbol) return symbols[expr->payload];
  require(expr->op != Op::Variable && expr->op != Op::Load, "a size depends on constants and symbols alone");
  return evaluate(expr->op, DType::I64, evaluateSize(expr->operands.front(), symbols),
                  evaluateSize(expr->operands.back(), symbols));
}

}  // namespace tensift::compiler
