#include <algorithm>
#include <numeric>

#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

// What a step of the variable is taken to cost where its stride is symbolic or not fixed.
constexpr double kUnknownStride = 64;

void reorder(Loop& loop, Exprs& ranges, int64_t first, Context& context) {
  if (ranges.size() < 2) return;
  Exprs accesses = loadsOf(loop);
  for (const Store& store : loop.stores) accesses.push_back(store.place);
  SmallVector<double> jumps(ranges.size());
  for (size_t k = 0; k < ranges.size(); ++k) {
    for (const Expr access : accesses) {
      const Expr stride = strideOf(access[0], first + k);
      jumps[k] += stride && stride->isConstant() ? std::abs(static_cast<double>(stride->payload)) : kUnknownStride;
    }
    if (ranges[k] == 1) jumps[k] = k == 0 ? INFINITY : jumps[k - 1];
  }
  SmallVector<size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t k) { return std::pair(-jumps[k], k); });
  if (std::ranges::is_sorted(order) || !context.rewrites("reorder")) return;

  const Exprs before = ranges;
  Exprs renamed(ranges.size());
  for (size_t k = 0; k < order.size(); ++k) {
    ranges[k] = before[order[k]];
    renamed[order[k]] = variable(first + k);
  }
  if (first == kFirstInner && context.planted(Fault::InverseOrder))
    std::ranges::transform(order, renamed.begin(), [](size_t k) { return variable(kFirstInner + k); });
  rewriteStores(loop, [&](Expr expr) { return substitute(expr, renamed, first); });
}

}  // namespace

void reorderLoops(LoopProgram& program, Context& context) {
  for (Loop& loop : program.loops) {
    if (!loop.isNest() || loop.kind == Loop::Kind::Scatter) continue;
    reorder(loop, loop.outer, 0, context);
    reorder(loop, loop.inner, kFirstInner, context);
  }
}

}  // namespace tensift::compiler
