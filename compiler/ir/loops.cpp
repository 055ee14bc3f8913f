#include "compiler/ir/loops.h"

#include <algorithm>

namespace tensift::compiler {
namespace {

template <Op op, bool ExprNode::* contains>
Exprs nodesOf(const Loop& loop) {
  Exprs found;
  ExprTable<bool> seen;
  const auto search = [&](Expr root) {
    walk(
        root, seen, [](Expr expr) { return expr.operator->()->*contains; },
        [&](Expr expr) {
          if (expr->op == op) found.push_back(expr);
        });
  };
  for (const Store& store : loop.stores) {
    std::ranges::for_each(store.place->operands, search);
    search(store.value);
  }
  return found;
}

}  // namespace

Exprs loadsOf(const Loop& loop) { return nodesOf<Op::Load, &ExprNode::hasLoad>(loop); }

Exprs reductionsOf(const Loop& loop) { return nodesOf<Op::Reduce, &ExprNode::hasReduce>(loop); }

Ids readsOf(const Loop& loop) {
  Ids buffers;
  const auto add = [&](Id buffer) {
    if (std::ranges::count(buffers, buffer) == 0) buffers.push_back(buffer);
  };
  std::ranges::for_each(loop.operands, add);
  for (const Expr read : loadsOf(loop)) add(read->payload);
  return buffers;
}

Ids writesOf(const Loop& loop) {
  Ids buffers = loop.results;
  for (const Store& store : loop.stores) buffers.push_back(store.place->payload);
  return buffers;
}

std::vector<size_t> lastUses(const LoopProgram& program) {
  std::vector<size_t> last(program.buffers.size());
  for (size_t position = 0; position < program.loops.size(); ++position) {
    for (const Id buffer : readsOf(program.loops[position])) last[buffer] = position;
    for (const Id buffer : writesOf(program.loops[position])) last[buffer] = position;
  }
  for (const Id output : program.outputs) last[output] = program.loops.size();
  return last;
}

}  // namespace tensift::compiler
