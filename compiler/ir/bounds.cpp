#include "compiler/ir/bounds.h"

#include <algorithm>

#include "graph/ir/input_rules.h"

namespace tensift::compiler {
namespace {

constexpr Bounds kUnknown{-INFINITY, INFINITY};
// Up to here doubles are exact, and their quotients round to the right side of every integer.
constexpr double kLimit = 0x1p52;

Bounds combine(Op op, const Bounds& a, const Bounds& b) {
  const auto corners = [&](const auto& f) {
    const auto [low, high] = std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
    return Bounds{low, high};
  };
  switch (op) {
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Mul: return corners(std::multiplies<>());
    case Op::Div: return b.low > 0 ? corners([](double x, double y) { return std::floor(x / y); }) : kUnknown;
    case Op::Mod: return b.low > 0 ? Bounds{0, b.high - 1} : kUnknown;
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    default: return kUnknown;
  }
}

Bounds uncheckedBoundsOf(Expr index, const Loop& loop) {
  if (index->isConstant()) return {static_cast<double>(index->payload), static_cast<double>(index->payload)};
  if (index->op == Op::Symbol) return {2, kMaxInputElements};
  if (index->op == Op::Variable) {
    const Expr range =
        index->payload < kFirstInner ? loop.outer[index->payload] : loop.inner[index->payload - kFirstInner];
    return {0, std::max(boundsOf(range, loop).high - 1, 0.0)};
  }
  const Bounds a = boundsOf(index[0], loop);
  const Bounds b = boundsOf(index[1], loop);
  return a.isFinite() && b.isFinite() ? combine(index->op, a, b) : kUnknown;
}

}  // namespace

Bounds boundsOf(Expr index, const Loop& loop) {
  const Bounds bounds = index->isIndex ? uncheckedBoundsOf(index, loop) : kUnknown;
  return bounds.low >= -kLimit && bounds.high <= kLimit ? bounds : kUnknown;
}

}  // namespace tensift::compiler
