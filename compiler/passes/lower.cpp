#include <algorithm>

#include "compiler/errors.h"
#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

// Buffers are numbered as their primitives are.
class Lowering {
 public:
  Lowering(const PrimitiveGraph& graph, const Graph& source, const Context& context)
      : graph_(graph), source_(source), context_(context) {}

  LoopProgram run() {
    program_.buffers.reserve(graph_.size());
    program_.loops.reserve(graph_.size());
    for (Id id = 0; id < graph_.size(); ++id) {
      const Primitive& node = graph_[id];
      program_.buffers.push_back({node.dtype, exprsOf(node.shape), id, {}, node.form});
      lowerPrimitive(id, node);
    }
    program_.outputs = graph_.outputs;
    return std::move(program_);
  }

 private:
  const Exprs& shapeOf(Id id) const { return program_.buffers[id].shape; }
  Expr at(Id id, const Exprs& indices) const { return load(id, graph_[id].dtype, indices); }
  Expr here(Id id) const { return at(id, variables(graph_[id].rank())); }
  void fill(Id id, Expr value) { program_.loops.push_back({Loop::Kind::Map, shapeOf(id), {}, {{here(id), value}}}); }

  // An index that was computed may be out of range where eager's, rounded differently, was not.
  Exprs indicesInto(Id buffer, const Primitive& node) const {
    Exprs indices = node.indices;
    for (size_t d = 0; d < indices.size(); ++d) {
      if (indices[d]->op == Op::Load)
        indices[d] = clamped(here(node.operands[indices[d]->payload]), shapeOf(buffer)[d]);
    }
    return indices;
  }

  Expr mapped(const Primitive& node) const {
    const Expr first = here(node.operands.front());
    if (node.op == Op::Cast) return cast(first, node.dtype);
    if (node.op == Op::Select) return select(first, here(node.operands[1]), here(node.operands[2]));
    return operation(*node.op, first, node.operands.size() > 1 ? here(node.operands[1]) : Expr());
  }

  void lowerReduction(Id id, const Primitive& node) {
    const bool isScan = node.kind == Kind::Scan;
    const Exprs& ranges = shapeOf(node.operands[0]);
    const size_t outer = node.rank() - (isScan ? 1 : 0);
    Exprs point = variables(outer);
    for (const Expr inner : variables(ranges.size() - outer, kFirstInner)) point.push_back(inner);
    const DType wide = node.dtype == DType::U64 ? DType::U64 : cellType(node.dtype);
    const Expr value = cast(reduction(*node.op, cast(at(node.operands[0], point), wide)), node.dtype);
    program_.loops.push_back({isScan ? Loop::Kind::Scan : Loop::Kind::Reduce,
                              {ranges.begin(), ranges.begin() + outer},
                              {ranges.begin() + outer, ranges.end()},
                              {{isScan ? at(id, point) : here(id), value}}});
  }

  void lowerCall(const Primitive& node) {
    const Node& called = source_.nodes[node.number];
    const bool hasOutVariant = called.isCustom() && source_.findFunction(called.callees().front())->hasOutVariant;
    for (const Id operand : node.operands) {
      if (hasOutVariant && context_.planted(Fault::SymbolicLayout)) continue;
      std::ranges::transform(graph_[operand].shape, program_.buffers[operand].shape.begin(), &Size::specialize);
    }
    program_.loops.push_back({.kind = Loop::Kind::Call, .operands = node.operands, .number = node.number});
  }

  void lowerPrimitive(Id id, const Primitive& node) {
    const Id first = node.operands.empty() ? id : node.operands.front();
    switch (node.kind) {
      case Kind::Storage: program_.buffers[id].storage = node.number; return;
      case Kind::Generate: return fill(id, node.indices[0]);
      case Kind::Map: return fill(id, mapped(node));
      case Kind::Remap:
      case Kind::Gather: return fill(id, at(first, indicesInto(first, node)));
      case Kind::Scatter:
        fill(id, here(first));
        return program_.loops.push_back({Loop::Kind::Scatter,
                                         shapeOf(node.operands[1]),
                                         {},
                                         {{at(id, indicesInto(id, node)), here(node.operands[1]), node.op}}});
      case Kind::Reduce:
      case Kind::Scan: return lowerReduction(id, node);
      case Kind::Sort:
        return program_.loops.push_back(
            {.kind = Loop::Kind::Sort, .operands = {first}, .results = {id}, .number = node.number});
      case Kind::Call: return lowerCall(node);
      case Kind::Result:
        require(program_.loops.back().kind == Loop::Kind::Call, "results follow their call");
        return program_.loops.back().results.push_back(id);
      default: require(false, "only a functional graph is lowered");
    }
  }

  const PrimitiveGraph& graph_;
  const Graph& source_;
  const Context& context_;
  LoopProgram program_;
};

}  // namespace

LoopProgram lower(const PrimitiveGraph& graph, const Graph& source, Context& context) {
  return Lowering(graph, source, context).run();
}

}  // namespace tensift::compiler
