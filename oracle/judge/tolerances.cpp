#include "oracle/judge/tolerances.h"

#include <algorithm>
#include <cmath>

namespace tensift {

// Those of torch.testing.assert_close, at which PyTorch's maintainers want to see a difference.
Tolerance defaultTolerance(DType dtype) {
  switch (dtype) {
    case DType::F16:
    case DType::C32: return {1e-3, 1e-5};
    case DType::BF16: return {1.6e-2, 1e-5};
    case DType::F32:
    case DType::C64: return {1.3e-6, 1e-5};
    case DType::F64:
    case DType::C128: return {1e-7, 1e-7};
    default: return {};
  }
}

// The absolute tolerance would hide any error in a small number, so it shrinks to leave half of the digits in view.
// Near the denormals, which kernels may flush, it shrinks no further.
double allowance(const Tolerance& tolerance, DType dtype, double magnitude) {
  if (tolerance.atol == 0) return tolerance.floor;
  const double epsilon = lastPlace(dtype, 1);
  const double scaled = std::max(std::sqrt(epsilon) * magnitude, std::ldexp(1 / epsilon, info(dtype).minExponent));
  return std::max(tolerance.floor, std::min(tolerance.atol, scaled) + (tolerance.rtol * magnitude));
}

double largestOf(const Tensor& tensor) {
  double largest = 0;
  for (size_t i = 0; i < tensor.cells.size(); ++i) {
    if (std::isfinite(tensor.number(i))) largest = std::max(largest, std::abs(tensor.number(i)));
  }
  return largest;
}

double distanceBetween(const Tensor& eager, const Tensor& compiled) {
  double furthest = 0;
  for (size_t i = 0; i < eager.cells.size(); ++i) {
    if (isSameNumber(eager.number(i), compiled.number(i))) continue;
    if (!std::isfinite(eager.number(i)) || !std::isfinite(compiled.number(i))) return INFINITY;
    furthest = std::max(furthest, std::abs(eager.number(i) - compiled.number(i)));
  }
  return furthest;
}

// It goes by the digits of the largest element that the difference reaches.
Difference weighDifference(const Tensor& eager, const Tensor& compiled, double noise) {
  const double single = lastPlace(DType::F32, 1);
  const double epsilon = std::max(lastPlace(eager.type.dtype, 1), single);
  const double distance = distanceBetween(eager, compiled);
  const double largest = largestOf(eager);
  // Small numbers may be all noise, but not at ten times the absolute tolerance of assert_close.
  const bool isWrongInLeadingDigits = epsilon == single && distance > 1e-2 * largest && distance > 1e-4;
  const bool isGross =
      !isFloat(eager.type.dtype) || isWrongInLeadingDigits || distance > std::sqrt(epsilon) * std::max(largest, 1.0);
  if (noise > 0 && distance <= kSlack * noise) return isGross ? Difference::Noise : Difference::Rounding;
  if (isGross) return Difference::Gross;
  return distance > std::pow(epsilon, 0.75) * largest ? Difference::Slight : Difference::Rounding;
}

Difference weighDifference(const Number& number, DType precision) {
  // A float that was taken out of a tensor has the errors of the whole computation behind it.
  const auto halfOfTheDigits = [](DType dtype) { return 3 * std::sqrt(lastPlace(dtype, 1)); };
  const double distance = std::abs(number.eager - number.compiled) - number.lastDigit;
  const double size = std::abs(number.eager);
  // Whether a half lies behind this very number, only shaken runs can tell.
  const double share = halfOfTheDigits(precision == DType::F64 ? DType::F64 : DType::F32);
  if (distance <= share * std::max(size, precision == DType::F64 ? share : 0)) return Difference::Rounding;
  const bool isSmall = distance <= halfOfTheDigits(precision) * std::max(size, 1.0);
  if (!number.noise) return isSmall ? Difference::Slight : Difference::Gross;
  if (distance <= kSlack * *number.noise) return isSmall ? Difference::Rounding : Difference::Noise;
  // A few runs can understate the noise of a number that has cancelled, and they leave whole numbers alone.
  const double atol = defaultTolerance(DType::F32).atol;
  const double doubt = *number.noise > 0 ? std::min(10 * atol, kSlack * kSlack * kSlack * *number.noise) : atol;
  return isSmall && distance <= doubt ? Difference::Slight : Difference::Gross;
}

}  // namespace tensift
