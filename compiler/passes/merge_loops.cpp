#include <algorithm>

#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

// The largest expressions that are indices: all that the loop's variables are used for.
Exprs indicesOf(const Loop& loop) {
  Exprs indices;
  ExprTable<bool> seen;
  const auto enters = [&](Expr expr) {
    if (expr->isIndex && expr->variables != 0 && std::ranges::count(indices, expr) == 0) indices.push_back(expr);
    return !expr->isIndex && expr->variables != 0;
  };
  for (const Store& store : loop.stores) {
    for (const Expr root : {store.place, store.value}) walk(root, seen, enters, [](Expr) {});
  }
  return indices;
}

// Whether a step of `outer` goes on where the whole range of `inner` has ended.
bool runsThrough(Expr index, int64_t outer, int64_t inner, Expr innerRange, const Context& context) {
  const Expr large = strideOf(index, outer);
  const Expr small = strideOf(index, inner);
  if (!large || !small) return false;
  const Expr end = small * innerRange;
  if (context.planted(Fault::WrongStride) && inner >= kFirstInner && end->isConstant() && large->isConstant() &&
      end != 0)
    return large->payload >= end->payload;
  return large == end;
}

void merge(Loop& loop, Exprs& ranges, int64_t first, const Exprs& indices, Context& context) {
  Exprs merged;
  // Each variable but the innermost of a group becomes 0.
  Exprs renamed(ranges.size(), 0);
  std::optional<size_t> innermost;
  for (size_t k = 0; k < ranges.size(); ++k) {
    if (ranges[k] == 1 && context.rewrites("drop-single")) continue;
    const auto fits = [&](Expr index) { return runsThrough(index, first + *innermost, first + k, ranges[k], context); };
    if (innermost && std::ranges::all_of(indices, fits) && context.rewrites("merge")) {
      renamed[*innermost] = 0;
      merged.back() = merged.back() * ranges[k];
    } else {
      merged.push_back(ranges[k]);
    }
    renamed[k] = variable(first + merged.size() - 1);
    innermost = k;
  }
  if (merged.size() == ranges.size()) return;
  ranges = merged;
  rewriteStores(loop, [&](Expr expr) { return substitute(expr, renamed, first); });
}

}  // namespace

void mergeLoops(LoopProgram& program, Context& context) {
  for (Loop& loop : program.loops) {
    if (loop.outer.size() + loop.inner.size() < 2) continue;
    const Exprs indices = indicesOf(loop);
    merge(loop, loop.outer, 0, indices, context);
    merge(loop, loop.inner, kFirstInner, indices, context);
  }
}

}  // namespace tensift::compiler
