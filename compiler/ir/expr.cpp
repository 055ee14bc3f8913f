#include "compiler/ir/expr.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory_resource>

#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

struct SameNode {
  size_t operator()(const ExprNode* node) const {
    size_t hash = (static_cast<size_t>(node->payload) * 4099) + (static_cast<size_t>(node->op) * 32) +
                  static_cast<size_t>(node->dtype);
    for (const Expr operand : node->operands) hash = (hash * 1000003) + operand->id;
    return hash;
  }
  bool operator()(const ExprNode* a, const ExprNode* b) const {
    return a->op == b->op && a->dtype == b->dtype && a->payload == b->payload &&
           std::ranges::equal(a->operands, b->operands);
  }
};

// The loop variables, and then the small indices, belong to all pools.
constexpr int64_t kVariables = 2 * kFirstInner;
constexpr int64_t kSmallIndices = 128;
constexpr auto kSharedNodes = [] {
  std::array<ExprNode, kVariables + kSmallIndices> nodes{};
  for (uint32_t id = 0; id < nodes.size(); ++id) {
    const bool isVariable = id < kVariables;
    nodes[id] = {.op = isVariable ? Op::Variable : Op::Constant,
                 .dtype = DType::I64,
                 .payload = isVariable ? id : id - kVariables,
                 .operands = {},
                 .id = id,
                 .variables = isVariable ? uint64_t{1} << id : 0,
                 .isIndex = true};
  }
  return nodes;
}();

constexpr int32_t kMaxWeight = 1 << 24;

thread_local ExprPool::State* currentPool = nullptr;

bool isIndexArithmetic(Op op) {
  return op == Op::Constant || op == Op::Symbol || (op >= Op::Add && op <= Op::Mod) || op == Op::Max || op == Op::Min;
}

}  // namespace

struct ExprPool::State {
  std::pmr::monotonic_buffer_resource memory{1U << 15U};
  boost::unordered_flat_set<const ExprNode*, SameNode, SameNode> nodes{256};

  Expr intern(ExprNode node) {
    if (const auto known = nodes.find(&node); known != nodes.end()) return Expr(*known);
    node.id = kSharedNodes.size() + nodes.size();
    node.hasLoad = node.op == Op::Load;
    node.hasReduce = node.op == Op::Reduce;
    node.isIndex = node.dtype == DType::I64 && isIndexArithmetic(node.op);
    for (const Expr operand : node.operands) {
      node.weight = std::min(node.weight + operand->weight, kMaxWeight);
      node.variables |= operand->variables;
      node.hasLoad |= operand->hasLoad;
      node.hasReduce |= operand->hasReduce;
      node.isIndex &= operand->isIndex;
    }
    std::pmr::polymorphic_allocator<> allocator(&memory);
    const std::span operands(allocator.allocate_object<Expr>(node.operands.size()), node.operands.size());
    std::ranges::uninitialized_copy(node.operands, operands);
    node.operands = operands;
    return Expr(*nodes.insert(allocator.new_object<ExprNode>(node)).first);
  }
};

ExprPool::ExprPool() : state_(std::make_unique<State>()) { enter(); }

ExprPool::~ExprPool() {
  if (currentPool == state_.get()) currentPool = nullptr;
}

void ExprPool::enter() { currentPool = state_.get(); }

Expr::Expr(int64_t value) : Expr(constant(DType::I64, value)) {}

Expr constant(DType dtype, Cell value) {
  if (dtype == DType::I64 && value >= 0 && value < kSmallIndices) return Expr(&kSharedNodes[kVariables + value]);
  return currentPool->intern({Op::Constant, dtype, value, {}});
}

Expr symbol(int64_t id) { return currentPool->intern({Op::Symbol, DType::I64, id, {}}); }

Expr variable(int64_t number) {
  if (number >= kVariables) throw NoRule("too many dimensions");
  return Expr(&kSharedNodes[number]);
}

Exprs variables(size_t count, int64_t first) {
  Exprs result(count);
  for (Expr& each : result) each = variable(first++);
  return result;
}

Expr load(int64_t buffer, DType dtype, const Exprs& indices) {
  return currentPool->intern({Op::Load, dtype, buffer, {indices.data(), indices.size()}});
}

Expr reduction(Op combine, Expr operand) {
  return currentPool->intern({Op::Reduce, operand->dtype, static_cast<Cell>(combine), {&operand, 1}});
}

Expr cast(Expr operand, DType dtype) {
  return operand->dtype == dtype ? operand : currentPool->intern({Op::Cast, dtype, 0, {&operand, 1}});
}

Expr operation(Op op, Expr a, Expr b) {
  if (b && a->isIndex && b->isIndex && !isComparison(op)) {
    if (a->isConstant() && b->isConstant()) return evaluate(op, DType::I64, a->payload, b->payload);
    const auto is = [](Expr operand, int64_t value) { return operand->isConstant() && operand->payload == value; };
    if (((op == Op::Add || op == Op::Sub) && is(b, 0)) || ((op == Op::Mul || op == Op::Div) && is(b, 1))) return a;
    if ((op == Op::Add && is(a, 0)) || (op == Op::Mul && is(a, 1))) return b;
    if (op == Op::Mul && (is(a, 0) || is(b, 0))) return 0;
  }
  const std::array operands{a, b};
  return currentPool->intern({op, isComparison(op) ? DType::Bool : a->dtype, 0, {operands.data(), b ? 2U : 1U}});
}

Expr select(Expr condition, Expr a, Expr b) {
  const std::array operands{condition, a, b};
  return currentPool->intern({Op::Select, a->dtype, 0, operands});
}

Expr withOperands(Expr expr, const Exprs& operands) {
  if (std::ranges::equal(operands, expr->operands)) return expr;
  if (expr->op > Op::Cast) return operation(expr->op, operands[0], operands.size() > 1 ? operands[1] : Expr());
  return currentPool->intern({expr->op, expr->dtype, expr->payload, {operands.data(), operands.size()}});
}

Expr flatIndex(const Exprs& indices, const Exprs& extents) {
  Expr flat = 0;
  for (size_t d = 0; d < indices.size(); ++d) flat = flat * extents[d] + indices[d];
  return flat;
}

Expr product(const Exprs& extents) {
  Expr result = 1;
  for (const Expr extent : extents) result = result * extent;
  return result;
}

int64_t evaluateSize(Expr expr, std::span<const int64_t> symbols) {
  if (expr->isConstant()) return expr->payload;
  if (expr->op == Op::Symbol) return symbols[expr->payload];
  require(expr->variables == 0 && !expr->hasLoad, "a size depends on constants and symbols alone");
  return evaluate(expr->op, DType::I64, evaluateSize(expr[0], symbols), evaluateSize(expr[1], symbols));
}

}  // namespace tensift::compiler
