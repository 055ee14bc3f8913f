#include "compiler/size.h"

#include <numeric>

namespace tensift::compiler {

Size Size::combine(Op op, const Size& a, const Size& b) {
  const int64_t hint = evaluate(op, DType::I64, a.hint_, b.hint_);
  if (!a.symbolic_ && !b.symbolic_) return hint;
  return {operation(op, DType::I64, {a.expr(), b.expr()}), hint, a.symbolic_ ? a.guards_ : b.guards_};
}

bool Size::decide(Op op, const Size& a, const Size& b) {
  const bool answer = op == Op::Equal ? a.hint_ == b.hint_ : a.hint_ < b.hint_;
  if (a.symbolic_ != b.symbolic_) {
    (a.symbolic_ ? a.guards_ : b.guards_)->push_back({operation(op, DType::Bool, {a.expr(), b.expr()}), answer});
  }
  return answer;
}

Size product(std::span<const Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies<>());
}

}  // namespace tensift::compiler
