#pragma once

#include "compiler/rules/rules.h"

// Turn a formula into a rule, each with one of PyTorch's ways to choose dtypes.
namespace tensift::compiler {

using V = const Value&;

template <Op op>
Value unary(V x) {
  return apply(op, {x});
}

template <Op op>
Value binary(V a, V b) {
  return apply(op, {a, b});
}

inline Value signOf(V x) { return (x > 0).to(x.dtype()) - (x < 0).to(x.dtype()); }

// A formula that has further arguments takes the call too.
template <typename Formula, typename... Operands>
Value applyFormula(const Formula& formula, Call& call, const Operands&... operands) {
  if constexpr (std::is_invocable_v<Formula, Operands..., Call&>) {
    return formula(operands..., call);
  } else {
    return formula(operands...);
  }
}

template <typename Formula>
auto inOwnType(Formula formula) {
  return [=](Call& call) { return applyFormula(formula, call, call.tensor()); };
}

// Computes in a float type, and rounds to the result's once.
template <typename Formula>
auto inFloat(Formula formula) {
  return [=](Call& call) {
    const Value x = call.tensor();
    const DType dtype = floatType(x.dtype());
    return applyFormula(formula, call, x.to(computeType(dtype))).to(dtype);
  };
}

template <typename Formula>
auto inCommonType(Formula formula) {
  return [=](Call& call) {
    const Operand a = call.operand("self");
    const Operand b = call.operand("other");
    const DType dtype = resultType({a, b});
    return applyFormula(formula, call, a.value.to(dtype), b.value.to(dtype));
  };
}

template <typename Formula>
auto inCommonFloat(Formula formula) {
  return [=](Call& call) {
    const Operand a = call.operand("self");
    const Operand b = call.operand("other");
    const DType dtype = floatType(resultType({a, b}));
    return applyFormula(formula, call, widened(a.value.to(dtype)), widened(b.value.to(dtype))).to(dtype);
  };
}

}  // namespace tensift::compiler
