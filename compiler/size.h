#pragma once

#include <vector>

#include "compiler/expr.h"

namespace tensift::compiler {

// A condition on symbolic sizes that compiling relied on. A later call that breaks one compiles anew.
struct Guard {
  Expr condition;
  bool expected;
};

// An extent: a constant, or an expression over symbols together with its value in the call being compiled. Comparing
// symbolic sizes answers from that value and records a guard.
class Size {
 public:
  Size(int64_t value = 0) : hint_(value) {}
  Size(Expr symbolic, int64_t hint, std::vector<Guard>* guards)
      : hint_(hint), symbolic_(std::move(symbolic)), guards_(guards) {}

  Expr expr() const { return symbolic_ ? symbolic_ : integer(hint_); }

  friend Size operator+(const Size& a, const Size& b) { return combine(Op::Add, a, b); }
  friend Size operator-(const Size& a, const Size& b) { return combine(Op::Sub, a, b); }
  friend Size operator*(const Size& a, const Size& b) { return combine(Op::Mul, a, b); }
  friend Size operator/(const Size& a, const Size& b) { return combine(Op::Div, a, b); }
  friend bool operator==(const Size& a, const Size& b) { return decide(Op::Equal, a, b); }
  friend bool operator<(const Size& a, const Size& b) { return decide(Op::Less, a, b); }

 private:
  static Size combine(Op op, const Size& a, const Size& b);
  static bool decide(Op op, const Size& a, const Size& b);

  int64_t hint_;
  Expr symbolic_;
  std::vector<Guard>* guards_ = nullptr;
};

using Sizes = std::vector<Size>;

Size product(std::span<const Size> sizes);

}  // namespace tensift::compiler
