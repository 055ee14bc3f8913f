#pragma once

#include "graph/tensor.h"

// The scalar operations that every tensor operator comes down to, and what they compute.
namespace tensift::compiler {

// clang-format off
enum class Op {
  // Leaves: a number, a symbolic size, a loop variable, an element of a buffer.
  Constant, Symbol, Variable, Load,
  // One operand.
  Cast, Neg, Abs, Floor, Ceil, Trunc, Round, Sqrt, Exp, Expm1, Log, Log2, Log1p, Sin, Cos, Atan, Tanh, Erf,
  // Two operands of one type. Integer Div and Mod round down.
  Add, Sub, Mul, Div, Mod, Pow, Max, Min, And, Or, Xor, Equal, Less,
  // A condition and two operands of one type.
  Select,
};
// clang-format on

Cell convert(Cell value, DType from, DType to);

// One of the operations from Neg to Less on operands of `dtype`; unary ones ignore `b`.
Cell evaluate(Op op, DType dtype, Cell a, Cell b);

// What a reduction with `combine` starts from.
Cell identityOf(Op combine, DType dtype);

}  // namespace tensift::compiler
