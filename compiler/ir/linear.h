#pragma once

#include "compiler/ir/expr.h"

namespace tensift::compiler {

// An index as a constant plus multiples of terms that are no sums themselves. It wraps around as indices do.
struct LinearForm {
  struct Term {
    Expr factor;
    int64_t coefficient;
  };

  LinearForm() = default;
  explicit LinearForm(Expr index) { add(index, 1); }

  void add(Expr index, int64_t times);
  // The largest steps first, so that equal forms are equal expressions.
  Expr expr() const;
  // As `divisor` * first + second, where the first has all the terms that `divisor` divides.
  std::pair<LinearForm, LinearForm> splitBy(int64_t divisor) const;

  SmallVector<Term> terms;
  int64_t constant = 0;
};

}  // namespace tensift::compiler
