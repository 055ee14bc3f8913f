#include "oracle/variation.h"

#include <algorithm>
#include <cmath>

#include "graph/catalogue.h"

namespace tensift {

bool isDefinedCast(double value, DType to) {
  const DTypeInfo& type = info(to);
  return type.category != Category::Integer || (std::trunc(value) >= type.lowest && value < type.highest + 1);
}

// Gentle runs find what needs an exact tie, such as a difference of zero; harsh ones cover loose approximations.
Perturbation::Perturbation(uint64_t seed)
    : random_(seed), lastPlaces_(seed % 4 == 3 ? 3 : 1), addsAbsoluteError_(seed % 2 == 1) {}

double Perturbation::nudged(DType dtype, double value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const auto steps = static_cast<double>(random_.between(-lastPlaces_, lastPlaces_));
  return roundTo(dtype, value + (steps * lastPlace(dtype, value)));
}

void Perturbation::disturbOperand(Tensor& operand) {
  if (!isFloat(operand.type.dtype)) return;
  for (Cell& cell : operand.cells) cell = realCell(nudged(operand.type.dtype, asReal(cell)));
}

double Perturbation::choose(std::initializer_list<double> options) {
  return options.begin()[commonChoice_.value_or(random_.bits()) % options.size()];
}

void Perturbation::disturbUndefinedCasts(Tensor& result, const Tensor& source) {
  if (!isFloat(source.type.dtype) || source.type.shape != result.type.shape) return;
  const DTypeInfo& type = info(result.type.dtype);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    if (isDefinedCast(source.number(i), type.dtype)) continue;
    result.cells[i] = static_cast<Cell>(choose({0, type.lowest, std::min(type.highest, 0x1p62), 127 * random_.unit()}));
  }
}

void Perturbation::disturbResult(Tensor& result, unsigned traits, const std::optional<Tensor>& castSource) {
  commonChoice_ = random_.chance(0.5) ? std::optional(random_.bits()) : std::nullopt;
  const DType dtype = result.type.dtype;
  if (!isFloat(dtype)) {
    if (castSource) disturbUndefinedCasts(result, *castSource);
    return;
  }
  for (Cell& cell : result.cells) {
    double value = asReal(cell);
    if ((traits & (kRounds | kComposite)) != 0) value = nudged(dtype, value);
    if ((traits & kComposite) != 0 && addsAbsoluteError_) {
      // Formulas such as 1 + erf(x) cancel, so a small result has the error of a result near 1.
      const double error = lastPlace(isHalf(dtype) ? DType::F32 : dtype, 1);
      value = roundTo(dtype, value + choose({-error, 0, error}));
    }
    // Whether an infinity survives, or meets its opposite or a zero, depends on the formula too.
    if ((traits & kComposite) != 0 && !std::isfinite(value)) value = choose({NAN, INFINITY, -INFINITY});
    if ((traits & (kEitherZero | kComposite)) != 0 && value == 0) value = choose({0.0, -0.0});
    cell = realCell(value);
  }
}

}  // namespace tensift
