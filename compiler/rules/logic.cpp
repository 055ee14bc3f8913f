#include "compiler/rules/pointwise.h"

namespace tensift::compiler {
namespace {

template <Op op>
Value logical(V a, V b) {
  return apply(op, {a.to(DType::Bool), b.to(DType::Bool)});
}

Value isFinite(V x) { return equal(x, x) & !isInfinite(x); }

Value signBit(V x) { return (isFloat(x.dtype()) ? binary<Op::CopySign>(x.number(1), x) : x) < 0; }

Value isIn(Call& call) {
  const Operand elements{call.tensor("elements")};
  const Operand tests{call.tensor("test_elements")};
  // Eager has two methods, which promote a tensor of no dimensions differently.
  declineIf(elements.value.dtype() != tests.value.dtype(), "two dtypes");
  call.skip("assume_unique");
  const int64_t last = elements.value.rank();
  const Value found = equal(elements.value.unsqueeze(last), tests.value.flattened()).reduce(Op::Or, {last}, false);
  return call.flag("invert") ? !found : found;
}

Value choose(Call& call) {
  const Value condition = call.tensor("condition").to(DType::Bool);
  return inCommonType([&](V a, V b) { return where(condition, a, b); })(call);
}

Value maskedFill(V x, Call& call) {
  const Value mask = call.tensor("mask");
  return where(mask, call.operand("value").value.to(x.dtype()), x);
}

}  // namespace

Rules logicRules() {
  return {
      {"eq", inCommonType([](V a, V b) { return equal(a, b); })},
      {"ne", inCommonType([](V a, V b) { return !equal(a, b); })},
      {"lt", inCommonType([](V a, V b) { return a < b; })},
      {"gt", inCommonType([](V a, V b) { return b < a; })},
      {"le", inCommonType(atMost)},
      {"ge", inCommonType([](V a, V b) { return atMost(b, a); })},
      {"isin", isIn},
      {"isnan", inOwnType(isNan)},
      {"isinf", inOwnType(isInfinite)},
      {"isfinite", inOwnType(isFinite)},
      {"isposinf", inOwnType([](V x) { return isInfinite(x) & (x > 0); })},
      {"isneginf", inOwnType([](V x) { return isInfinite(x) & (x < 0); })},
      {"signbit", inOwnType(signBit)},
      {"logical_not", inOwnType([](V x) { return !x; })},
      {"logical_and", inCommonType(logical<Op::And>)},
      {"logical_or", inCommonType(logical<Op::Or>)},
      {"logical_xor", inCommonType(logical<Op::Xor>)},
      {"bitwise_not", inOwnType([](V x) { return x ^ x.number(-1); })},
      {"bitwise_and", inCommonType(binary<Op::And>)},
      {"bitwise_or", inCommonType(binary<Op::Or>)},
      {"bitwise_xor", inCommonType(binary<Op::Xor>)},
      {"bitwise_left_shift", inCommonType(binary<Op::ShiftLeft>)},
      {"bitwise_right_shift", inCommonType(binary<Op::ShiftRight>)},
      {"where", choose},
      {"masked_fill", inOwnType(maskedFill)},
  };
}

}  // namespace tensift::compiler
