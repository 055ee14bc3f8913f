#include "compiler/ir/scalar.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "compiler/errors.h"

namespace tensift::compiler {
namespace {

// In the order of Op.
constexpr auto kNames = std::to_array<std::string_view>(
    {"constant", "symbol", "variable",   "load",        "reduce", "select", "cast",  "neg",   "abs",      "floor",
     "ceil",     "trunc",  "round",      "sqrt",        "exp",    "exp2",   "expm1", "log",   "log2",     "log10",
     "log1p",    "sin",    "cos",        "tan",         "asin",   "acos",   "atan",  "sinh",  "cosh",     "tanh",
     "asinh",    "acosh",  "atanh",      "erf",         "erfc",   "lgamma", "add",   "sub",   "mul",      "div",
     "mod",      "pow",    "max",        "min",         "equal",  "less",   "atan2", "hypot", "copysign", "and",
     "or",       "xor",    "shift_left", "shift_right", "gcd"});
static_assert(kNames.size() == static_cast<size_t>(Op::Gcd) + 1);

// From Sqrt to Lgamma.
const auto kFunctions =
    std::to_array<double (*)(double)>({sqrt, exp,  exp2, expm1, log,  log2,  log10, log1p, sin, cos,  tan,   asin,
                                       acos, atan, sinh, cosh,  tanh, asinh, acosh, atanh, erf, erfc, lgamma});

// Hands `use` the operation as a function, so that the choice is made once for a whole column.
template <typename Use>
void withRealOperation(Op op, const Use& use) {
  switch (op) {
    case Op::Neg: return use([](double a, double) { return -a; });
    case Op::Abs: return use([](double a, double) { return std::abs(a); });
    case Op::Floor: return use([](double a, double) { return std::floor(a); });
    case Op::Ceil: return use([](double a, double) { return std::ceil(a); });
    case Op::Trunc: return use([](double a, double) { return std::trunc(a); });
    case Op::Round: return use([](double a, double) { return std::nearbyint(a); });
    case Op::Add: return use(std::plus<>());
    case Op::Sub: return use(std::minus<>());
    case Op::Mul: return use(std::multiplies<>());
    case Op::Div: return use(std::divides<>());
    case Op::Mod: return use([](double a, double b) { return std::fmod(a, b); });
    case Op::Pow: return use([](double a, double b) { return std::pow(a, b); });
    case Op::Max: return use([](double a, double b) { return std::isnan(b) || a < b ? b : a; });
    case Op::Min: return use([](double a, double b) { return std::isnan(b) || b < a ? b : a; });
    case Op::Atan2: return use([](double a, double b) { return std::atan2(a, b); });
    case Op::Hypot: return use([](double a, double b) { return std::hypot(a, b); });
    case Op::CopySign: return use([](double a, double b) { return std::copysign(a, b); });
    default:
      require(op >= Op::Sqrt && op <= Op::Lgamma, "the operation is defined on floats");
      return use(
          [f = kFunctions[static_cast<int>(op) - static_cast<int>(Op::Sqrt)]](double a, double) { return f(a); });
  }
}

// Overflow wraps, as it does in eager.
using Bits = uint64_t;

template <typename Int>
Bits floorDivide(Int a, Int b) {
  if (b == 0) return 0;
  if (std::cmp_equal(b, -1)) return -static_cast<Bits>(a);
  return (a / b) - (a % b != 0 && std::cmp_less(a, 0) != std::cmp_less(b, 0) ? 1 : 0);
}

template <typename Int>
Bits power(Int base, Int exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && !std::cmp_equal(base, -1)) return 0;
  Bits result = 1;
  for (Bits factor = base, rest = exponent; rest > 0; rest /= 2, factor *= factor) {
    if (rest % 2 == 1) result *= factor;
  }
  return result;
}

template <typename Int>
Bits magnitude(Int a) {
  return std::cmp_less(a, 0) ? -static_cast<Bits>(a) : a;
}

// By Euclid's steps, as in eager, where the lowest number of a type stays negative and so may the result.
template <typename Int>
Bits commonDivisor(Int a, Int b, Bits width) {
  for (Int* each : {&a, &b}) {
    if (magnitude(*each) != Bits{1} << (width - 1)) *each = magnitude(*each);
  }
  while (a != 0) b = std::exchange(a, std::cmp_equal(a, -1) ? 0 : b % a);
  return b;
}

template <typename Int, typename Use>
void withIntegerOperation(Op op, Bits width, const Use& use) {
  switch (op) {
    case Op::Neg: return use([](Bits a, Bits) { return -a; });
    case Op::Abs: return use([](Int a, Int) { return magnitude(a); });
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round: return use([](Bits a, Bits) { return a; });
    case Op::Add: return use(std::plus<Bits>());
    case Op::Sub: return use(std::minus<Bits>());
    case Op::Mul: return use(std::multiplies<Bits>());
    case Op::Div: return use(floorDivide<Int>);
    case Op::Mod: return use([](Int a, Int b) { return a - (floorDivide(a, b) * b); });
    case Op::Pow: return use(power<Int>);
    case Op::Max: return use([](Int a, Int b) { return std::max(a, b); });
    case Op::Min: return use([](Int a, Int b) { return std::min(a, b); });
    case Op::Equal: return use(std::equal_to<Int>());
    case Op::Less: return use(std::less<Int>());
    case Op::And: return use(std::bit_and<Bits>());
    case Op::Or: return use(std::bit_or<Bits>());
    case Op::Xor: return use(std::bit_xor<Bits>());
    case Op::ShiftLeft: return use([=](Bits a, Bits b) { return b < width ? a << b : 0; });
    case Op::ShiftRight: return use([=](Int a, Bits b) { return b < width ? a >> b : a >> 63U >> 1U; });
    case Op::Gcd: return use([=](Int a, Int b) { return commonDivisor(a, b, width); });
    default: require(false, "the operation is defined on integers");
  }
}

template <typename Use>
void withOperation(Op op, DType dtype, const Use& use) {
  const auto onIntegers = [&](auto f) { use([=](Cell a, Cell b) { return static_cast<Cell>(f(a, b)); }); };
  if (dtype == DType::U64) return withIntegerOperation<uint64_t>(op, 64, onIntegers);
  if (!isFloat(dtype)) return withIntegerOperation<int64_t>(op, info(dtype).bits, onIntegers);
  if (op == Op::Equal) return use([](Cell a, Cell b) { return static_cast<Cell>(asReal(a) == asReal(b)); });
  if (op == Op::Less) return use([](Cell a, Cell b) { return static_cast<Cell>(asReal(a) < asReal(b)); });
  withRealOperation(op, [&](auto f) { use([=](Cell a, Cell b) { return realCell(f(asReal(a), asReal(b))); }); });
}

// Brings doubles or 64-bit integers into the range and precision of `dtype`.
void narrow(DType dtype, Cell* cells, int64_t count) {
  const auto each = [&](const auto& change) { std::transform(cells, cells + count, cells, change); };
  const DTypeInfo& type = info(dtype);
  const int unused = 64 - type.bits;
  if (unused == 0) return;
  if (dtype == DType::Bool) {
    each([](Cell cell) { return cell != 0; });
  } else if (isFloat(dtype)) {
    // Eager too reaches the narrower floats by way of float.
    each([](Cell cell) { return realCell(static_cast<float>(asReal(cell))); });
    // It has no infinity, and saturates.
    if (dtype == DType::F8E4M3)
      each([&](Cell cell) { return realCell(std::clamp(asReal(cell), type.lowest, type.highest)); });
    if (type.bits < 32) each([&](Cell cell) { return realCell(roundTo(dtype, asReal(cell))); });
  } else if (type.lowest == 0) {
    each([&](Bits bits) { return bits << unused >> unused; });
  } else {
    each([&](Bits bits) { return static_cast<Cell>(bits << unused) >> unused; });
  }
}

// Any answer is right out of range, but C++ must not be asked for one.
Cell truncate(Cell cell) {
  const double value = asReal(cell);
  if (value >= 0x1p63 && value < 0x1p64) return static_cast<Cell>(static_cast<Bits>(value));
  return std::abs(value) < 0x1p63 ? static_cast<Cell>(value) : INT64_MIN;
}

}  // namespace

std::string_view nameOf(Op op) { return kNames[static_cast<size_t>(op)]; }

bool isDefinedOn(Op op, DType dtype) {
  const bool needsFloats = (op >= Op::Sqrt && op <= Op::Lgamma) || (op >= Op::Atan2 && op <= Op::CopySign);
  return isFloat(dtype) ? op < Op::And : !needsFloats;
}

void evaluate(Op op, DType dtype, const Cell* a, const Cell* b, Cell* out, int64_t count) {
  withOperation(op, dtype, [&](auto f) { std::transform(a, a + count, b, out, f); });
  if (!isComparison(op)) narrow(dtype, out, count);
}

void convert(DType from, DType to, const Cell* in, Cell* out, int64_t count) {
  const auto each = [&](const auto& change) { std::transform(in, in + count, out, change); };
  if (isFloat(from) == isFloat(to)) {
    each(std::identity());
  } else if (to == DType::Bool) {
    each([](Cell cell) { return asReal(cell) != 0; });
  } else if (isFloat(from)) {
    each(truncate);
  } else if (to == DType::F64) {
    each([&](Cell cell) { return realCell(toNumber(from, cell)); });
  } else {
    each([&](Cell cell) {
      return realCell(from == DType::U64 ? static_cast<float>(static_cast<Bits>(cell)) : static_cast<float>(cell));
    });
  }
  narrow(to, out, count);
}

Cell evaluate(Op op, DType dtype, Cell a, Cell b) {
  evaluate(op, dtype, &a, &b, &a, 1);
  return a;
}

Cell convert(Cell value, DType from, DType to) {
  convert(from, to, &value, &value, 1);
  return value;
}

Cell accumulate(Op combine, DType dtype, Cell partial, const Cell* values, int64_t count) {
  withOperation(combine, dtype, [&](auto f) { partial = std::accumulate(values, values + count, partial, f); });
  return partial;
}

Cell identityOf(Op combine, DType dtype) {
  const bool isUnsigned = dtype == DType::U64;
  switch (combine) {
    case Op::Add:
    case Op::Or: return 0;
    case Op::Mul: return isFloat(dtype) ? realCell(1) : 1;
    case Op::Max: return isFloat(dtype) ? realCell(-INFINITY) : isUnsigned ? 0 : INT64_MIN;
    case Op::Min: return isFloat(dtype) ? realCell(INFINITY) : isUnsigned ? -1 : INT64_MAX;
    default: throw InternalError("the operation reduces", std::source_location::current());
  }
}

}  // namespace tensift::compiler
