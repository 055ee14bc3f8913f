#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rebuild.h"

namespace tensift::compiler {
namespace {

constexpr int32_t kMaxGeneratedWeight = 64;

Expr converted(Expr a, DType dtype) {
  return a->isConstant() ? constant(dtype, convert(a->payload, a->dtype, dtype)) : cast(a, dtype);
}

Expr mapped(Op op, DType dtype, const Exprs& operands) {
  const Expr a = operands.front();
  const Expr b = operands.back();
  if (op == Op::Select) return select(a, operands[1], b);
  if (op == Op::Cast) return converted(a, dtype);
  if (a->isConstant() && b->isConstant()) return constant(dtype, evaluate(op, a->dtype, a->payload, b->payload));
  return operation(op, a, operands.size() > 1 ? b : Expr());
}

// In the precision of the loop that it stands for.
Expr sumOf(Expr element, const Sizes& reduced, const Context& context) {
  const Size count = context.planted(Fault::ConstantSum) ? reduced.back() : product(reduced);
  const DType wide = cellType(element->dtype);
  return converted(mapped(Op::Mul, wide, {converted(element, wide), converted(count.expr(), wide)}), element->dtype);
}

std::optional<Id> foldPrimitive(const Primitive& node, PrimitiveGraph& graph, Context& context) {
  if (node.operands.empty() || graph[node.operands[0]].kind != Kind::Generate) return std::nullopt;
  const Primitive& first = graph[node.operands[0]];
  const Expr element = first.indices[0];
  const auto generated = [&](Expr result, std::string_view rewrite) -> std::optional<Id> {
    if (result->weight > kMaxGeneratedWeight || !context.rewrites(rewrite)) return std::nullopt;
    return graph.add({Kind::Generate, node.dtype, node.shape, {}, {result}});
  };

  if (node.op == Op::Select && first.isConstant() && context.rewrites("constant-condition")) {
    const Id chosen = node.operands[element->payload != 0 ? 1 : 2];
    return context.planted(Fault::ConstantSelect) ? chosen : inShapeOf(node, chosen, graph);
  }
  if (node.kind == Kind::Remap) return generated(substitute(element, node.indices), "view-of-generated");
  if (node.kind == Kind::Map) {
    Exprs elements;
    for (const Id operand : node.operands) {
      if (graph[operand].kind != Kind::Generate) return std::nullopt;
      elements.push_back(graph[operand].indices[0]);
    }
    return generated(mapped(*node.op, node.dtype, elements), "map-of-generated");
  }
  if (node.kind == Kind::Reduce && node.op == Op::Add && first.isConstant() && first.rank() > node.rank()) {
    const Sizes reduced(first.shape.begin() + node.rank(), first.shape.end());
    // A sum starts from +0, so that it is never -0, and an empty one is never NaN.
    const bool isPlain = toNumber(node.dtype, element->payload) != 0 && 0 < product(reduced);
    if (isPlain) return generated(sumOf(element, reduced, context), "sum-of-constant");
  }
  return std::nullopt;
}

}  // namespace

void fold(PrimitiveGraph& graph, Context& context) {
  rebuild(graph, [&](const Primitive& node, PrimitiveGraph& rebuilt) { return foldPrimitive(node, rebuilt, context); });
}

}  // namespace tensift::compiler
