#pragma once

#include <vector>

#include "compiler/ir/expr.h"

namespace tensift::compiler {

// A comparison of symbolic sizes that compiling relied on. A later call that breaks one compiles anew.
struct Guard {
  Expr condition;
  bool expected;
};

// An extent: a constant, or an expression over symbols together with its value in the call being compiled. Comparing
// symbolic sizes answers from that value and records a guard.
class Size {
 public:
  Size(int64_t value = 0) : hint_(value) {}
  Size(Expr symbolic, int64_t hint, std::vector<Guard>* guards) : hint_(hint), symbolic_(symbolic), guards_(guards) {}

  Expr expr() const { return symbolic_ ? symbolic_ : Expr(hint_); }
  // For checks and for guesses at cost. What the code computes must not depend on it.
  int64_t hint() const { return hint_; }
  // The value, with a guard that it stays so.
  int64_t specialize() const;
  // Equal in every call.
  bool isAlways(const Size& other) const { return hint_ == other.hint_ && symbolic_ == other.symbolic_; }

  friend Size operator+(const Size& a, const Size& b) { return combine(Op::Add, a, b, a.hint_ + b.hint_); }
  friend Size operator-(const Size& a, const Size& b) { return combine(Op::Sub, a, b, a.hint_ - b.hint_); }
  friend Size operator*(const Size& a, const Size& b) { return combine(Op::Mul, a, b, a.hint_ * b.hint_); }
  friend Size operator/(const Size& a, const Size& b) {
    return combine(Op::Div, a, b, evaluate(Op::Div, DType::I64, a.hint_, b.hint_));
  }
  friend bool operator==(const Size& a, const Size& b) { return decide(Op::Equal, a, b, a.hint_ == b.hint_); }
  friend bool operator<(const Size& a, const Size& b) { return decide(Op::Less, a, b, a.hint_ < b.hint_); }

 private:
  static Size combine(Op op, const Size& a, const Size& b, int64_t hint);
  static bool decide(Op op, const Size& a, const Size& b, bool answer) {
    if (a.symbolic_ != b.symbolic_) guard(op, a, b, answer);
    return answer;
  }
  static void guard(Op op, const Size& a, const Size& b, bool answer);

  int64_t hint_;
  Expr symbolic_;
  std::vector<Guard>* guards_ = nullptr;
};

using Sizes = SmallVector<Size>;

Size product(const Sizes& sizes);
Exprs exprsOf(const Sizes& sizes);
bool areAlwaysEqual(const Sizes& a, const Sizes& b);
bool haveEqualHints(const Sizes& a, const Sizes& b);

}  // namespace tensift::compiler
