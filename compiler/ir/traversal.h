#pragma once

#include <vector>

#include "compiler/ir/expr.h"

namespace tensift::compiler {

// A value for each expression of the pool, at first `T{}`. A table costs nothing to make, since it borrows its slots
// from an earlier one and tells them apart by a stamp.
template <typename T>
class ExprTable {
 public:
  ExprTable() {
    if (spare.empty()) return;
    slots_ = std::move(spare.back());
    spare.pop_back();
  }
  ExprTable(const ExprTable&) = delete;
  ExprTable& operator=(const ExprTable&) = delete;
  ~ExprTable() { spare.push_back(std::move(slots_)); }

  T get(Expr key) const {
    return key->id < slots_.size() && slots_[key->id].first == stamp_ ? slots_[key->id].second : T{};
  }

  T set(Expr key, T value) {
    if (key->id >= slots_.size()) slots_.resize(2 * size_t{key->id} + 1);
    slots_[key->id] = {stamp_, value};
    return value;
  }

 private:
  using Slots = std::vector<std::pair<uint64_t, T>>;
  static inline thread_local std::vector<Slots> spare;
  static inline thread_local uint64_t lastStamp = 0;

  uint64_t stamp_ = ++lastStamp;
  Slots slots_;
};

// A function that rebuilds expressions bottom-up, passing each distinct node that it `enters` to `replace` once, both
// as it was and as rebuilt.
template <typename Enters, typename Replace>
class Rewriter {
 public:
  Rewriter(Enters enters, Replace replace) : enters_(enters), replace_(replace) {}

  Expr operator()(Expr expr) {
    if (!enters_(expr)) return expr;
    if (const Expr known = done_.get(expr)) return known;
    Exprs operands;
    for (const Expr operand : expr->operands) operands.push_back((*this)(operand));
    return done_.set(expr, replace_(expr, withOperands(expr, operands)));
  }

 private:
  Enters enters_;
  Replace replace_;
  ExprTable<Expr> done_;
};

template <typename Replace>
auto loadRewriter(Replace replace) {
  return Rewriter([](Expr expr) { return expr->hasLoad; },
                  [=](Expr old, Expr rebuilt) { return old->op == Op::Load ? replace(rebuilt) : rebuilt; });
}

// Puts indices[k] in the place of variable `first` + k.
Expr substitute(Expr expr, std::span<const Expr> indices, int64_t first = 0);
inline Expr substitute(Expr expr, const Exprs& indices, int64_t first = 0) {
  return substitute(expr, {indices.data(), indices.size()}, first);
}

// Calls `visit` on each node that it `enters` and has not `seen`, operands first.
template <typename Enters, typename Visit>
void walk(Expr expr, ExprTable<bool>& seen, const Enters& enters, const Visit& visit) {
  if (!enters(expr) || seen.get(expr)) return;
  seen.set(expr, true);
  for (const Expr operand : expr->operands) walk(operand, seen, enters, visit);
  visit(expr);
}

// By how much an index grows with each step of the variable. Null if that is not always the same.
Expr strideOf(Expr index, int64_t variable);

}  // namespace tensift::compiler
