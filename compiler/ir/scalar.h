#pragma once

#include <string_view>

#include "graph/ir/tensor.h"

// The scalar operations that every tensor operator comes down to, and what they compute. All are total: a select
// computes both of its sides, and a vector all of its lanes.
namespace tensift::compiler {

// clang-format off
enum class Op {
  // Leaves: a number, a symbolic size, a loop variable, an element of a buffer.
  Constant, Symbol, Variable, Load,
  // Its operand, combined over a loop's inner variables.
  Reduce,
  // A condition and two operands of one type.
  Select,
  // One operand.
  Cast, Neg, Abs, Floor, Ceil, Trunc, Round,
  // One float.
  Sqrt, Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh,
  Atanh, Erf, Erfc, Lgamma,
  // Two operands of one type. Integer Div and Mod round down; a float Mod has the sign of its first operand.
  Add, Sub, Mul, Div, Mod, Pow, Max, Min, Equal, Less,
  // Two floats.
  Atan2, Hypot, CopySign,
  // Two integers.
  And, Or, Xor, ShiftLeft, ShiftRight, Gcd,
};
// clang-format on

std::string_view nameOf(Op op);
inline bool isComparison(Op op) { return op == Op::Equal || op == Op::Less; }
// For the operations from Neg on.
bool isDefinedOn(Op op, DType dtype);

// One of the operations from Neg on, for `count` operands of `dtype`. Unary ones ignore `b`.
void evaluate(Op op, DType dtype, const Cell* a, const Cell* b, Cell* out, int64_t count);
void convert(DType from, DType to, const Cell* in, Cell* out, int64_t count);

Cell evaluate(Op op, DType dtype, Cell a, Cell b);
Cell convert(Cell value, DType from, DType to);

// Goes on from `partial` through `count` values.
Cell accumulate(Op combine, DType dtype, Cell partial, const Cell* values, int64_t count);
// What a reduction with `combine` starts from.
Cell identityOf(Op combine, DType dtype);

}  // namespace tensift::compiler
