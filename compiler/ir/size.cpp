#include "compiler/ir/size.h"

#include <algorithm>
#include <numeric>

namespace tensift::compiler {

int64_t Size::specialize() const {
  decide(Op::Equal, *this, hint_, true);
  return hint_;
}

Size Size::combine(Op op, const Size& a, const Size& b, int64_t hint) {
  if (!a.symbolic_ && !b.symbolic_) return hint;
  const Expr expr = operation(op, a.expr(), b.expr());
  return expr->isConstant() ? Size(hint) : Size(expr, hint, a.symbolic_ ? a.guards_ : b.guards_);
}

void Size::guard(Op op, const Size& a, const Size& b, bool answer) {
  std::vector<Guard>& guards = *(a.symbolic_ ? a.guards_ : b.guards_);
  const Expr condition = operation(op, a.expr(), b.expr());
  if (std::ranges::count(guards, condition, &Guard::condition) == 0) guards.push_back({condition, answer});
}

Size product(const Sizes& sizes) { return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies<>()); }

Exprs exprsOf(const Sizes& sizes) {
  Exprs exprs(sizes.size());
  std::ranges::transform(sizes, exprs.begin(), &Size::expr);
  return exprs;
}

bool areAlwaysEqual(const Sizes& a, const Sizes& b) { return std::ranges::equal(a, b, &Size::isAlways); }

bool haveEqualHints(const Sizes& a, const Sizes& b) { return std::ranges::equal(a, b, {}, &Size::hint, &Size::hint); }

}  // namespace tensift::compiler
