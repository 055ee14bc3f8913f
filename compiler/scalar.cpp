#include "compiler/scalar.h"

#include <algorithm>
#include <cmath>

#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

Cell wrap(uint64_t value, DType dtype) {
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  if (dtype == DType::U8) return static_cast<uint8_t>(value);
  const int unused = 64 - info(dtype).bits;
  return static_cast<int64_t>(value << unused) >> unused;
}

double onReals(Op op, double a, double b) {
  switch (op) {
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Atan: return std::atan(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Pow: return std::pow(a, b);
    case Op::Max: return std::isunordered(a, b) ? NAN : std::max(a, b);
    case Op::Min: return std::isunordered(a, b) ? NAN : std::min(a, b);
    default: throw InternalError("the operation is not defined on floats", std::source_location::current());
  }
}

int64_t floorDivide(int64_t a, int64_t b) {
  require(b > 0, "an integer divisor is positive");
  return (a / b) - (a % b < 0 ? 1 : 0);
}

uint64_t power(uint64_t base, int64_t exponent) {
  require(exponent >= 0, "an integer exponent is not negative");
  uint64_t result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

// In unsigned arithmetic, where overflow wraps as it does in eager.
uint64_t onIntegers(Op op, int64_t a, int64_t b) {
  const uint64_t x = a;
  const uint64_t y = b;
  switch (op) {
    case Op::Neg: return -x;
    case Op::Abs: return a < 0 ? -x : x;
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round: return x;
    case Op::Add: return x + y;
    case Op::Sub: return x - y;
    case Op::Mul: return x * y;
    case Op::Div: return floorDivide(a, b);
    case Op::Mod: return a - (floorDivide(a, b) * b);
    case Op::Pow: return power(x, b);
    case Op::Max: return std::max(a, b);
    case Op::Min: return std::min(a, b);
    case Op::And: return x & y;
    case Op::Or: return x | y;
    case Op::Xor: return x ^ y;
    default: throw InternalError("the operation is not defined on integers", std::source_location::current());
  }
}

}  // namespace

Cell convert(Cell value, DType from, DType to) {
  const double number = toNumber(from, value);
  if (isFloat(to)) return realCell(roundTo(to, number));
  if (to == DType::Bool) return number != 0 ? 1 : 0;
  if (!isFloat(from)) return wrap(value, to);
  // Any answer is right out of range, but C++ must not be asked for one.
  return std::abs(number) < 0x1p63 ? wrap(static_cast<int64_t>(number), to) : wrap(INT64_MIN, to);
}

Cell evaluate(Op op, DType dtype, Cell a, Cell b) {
  if (op == Op::Equal) return static_cast<Cell>(isFloat(dtype) ? asReal(a) == asReal(b) : a == b);
  if (op == Op::Less) return static_cast<Cell>(isFloat(dtype) ? asReal(a) < asReal(b) : a < b);
  if (isFloat(dtype)) return realCell(roundTo(dtype, onReals(op, asReal(a), asReal(b))));
  const uint64_t result = onIntegers(op, a, b);
  return dtype == DType::I64 ? static_cast<Cell>(result) : wrap(result, dtype);
}

Cell identityOf(Op combine, DType dtype) {
  switch (combine) {
    case Op::Add: return convert(0, DType::I64, dtype);
    case Op::Mul: return convert(1, DType::I64, dtype);
    case Op::Max: return isFloat(dtype) ? realCell(-INFINITY) : INT64_MIN;
    case Op::Min: return isFloat(dtype) ? realCell(INFINITY) : INT64_MAX;
    default: throw InternalError("the operation does not reduce", std::source_location::current());
  }
}

}  // namespace tensift::compiler
