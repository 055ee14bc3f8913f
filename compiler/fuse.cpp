#include <algorithm>
#include <ranges>

#include "compiler/errors.h"
#include "compiler/passes.h"

namespace tensift::compiler {
namespace {

// Bounds what fusing can duplicate, and the depth of every recursion over an expression.
constexpr int64_t kMaxFusedWeight = 200;

template <typename Visit>
void forEachLoad(const Expr& expr, const Visit& visit) {
  if (expr->op == Op::Load) visit(*expr);
  for (const Expr& operand : expr->operands) forEachLoad(operand, visit);
}

// Reading such a body again costs no more than reading its buffer would.
bool isFree(const Expr& body) { return body->op == Op::Load || body->operands.empty(); }

// Whether the reader comes back to the same element, so that fusing would repeat the producer's work.
bool revisits(const ExprNode& read, const Loop& reader, const FaultSet& faults) {
  uint64_t moving = 0;
  for (const Expr& index : read.operands) {
    if (index->variables == 0 && !faults.has(Fault::ConstantIndex)) continue;
    require(index->variables != 0, "an index that moves has a loop variable");
    moving |= index->variables;
  }
  for (size_t depth = 0; depth < reader.ranges.size(); ++depth) {
    const bool isSingle = reader.ranges[depth]->op == Op::Constant && reader.ranges[depth]->payload == 1;
    if (!isSingle && (moving >> depth & 1U) == 0) return true;
  }
  return false;
}

void removeUnreadLoops(LoopProgram& program) {
  std::vector<bool> isRead(program.buffers.size());
  for (const size_t output : program.outputs) isRead[output] = true;
  for (const Loop& loop : program.loops | std::views::reverse) {
    if (isRead[loop.buffer]) forEachLoad(loop.body, [&](const ExprNode& read) { isRead[read.payload] = true; });
  }
  std::erase_if(program.loops, [&](const Loop& loop) { return !isRead[loop.buffer]; });
}

}  // namespace

void fuse(LoopProgram& program, const FaultSet& faults) {
  std::vector<int> readers(program.buffers.size());
  for (const size_t output : program.outputs) ++readers[output];
  for (const Loop& loop : program.loops) forEachLoad(loop.body, [&](const ExprNode& read) { ++readers[read.payload]; });

  std::vector<Expr> pointwiseBody(program.buffers.size());
  for (Loop& loop : program.loops) {
    loop.body = rewrite(loop.body, [&](const Expr& read) {
      if (read->op != Op::Load || !pointwiseBody[read->payload]) return read;
      const Expr& body = pointwiseBody[read->payload];
      if (!isFree(body) && (readers[read->payload] > 1 || revisits(*read, loop, faults))) return read;
      const Expr fused = substitute(body, read->operands);
      return fused->weight <= kMaxFusedWeight ? fused : read;
    });
    if (!loop.combine) pointwiseBody[loop.buffer] = loop.body;
  }
  removeUnreadLoops(program);
}

}  // namespace tensift::compiler
