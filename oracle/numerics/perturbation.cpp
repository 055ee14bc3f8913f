#include "oracle/numerics/perturbation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

// In shorter sums, the change of the operands stands for all the rounding.
constexpr int64_t kLongSum = 64;

}  // namespace

// Gentle runs find what needs an exact tie, such as a difference of zero; harsh ones cover loose approximations.
Perturbation::Perturbation(uint64_t seed)
    : random_(seed),
      lastPlaces_(isHarsh(seed) ? 3 : 1),
      addsAbsoluteError_(seed % 2 == 1),
      isBiased_(seed % 8 == 7),
      keepsInfinities_(seed % 4 == 1),
      keepsTies_(seed % 4 == 0) {}

double Perturbation::nudged(double value, DType precision, double magnitude, double places) {
  if (magnitude == 0 || !std::isfinite(magnitude)) return value;
  Random ofValue(tensorSeed_ ^ std::bit_cast<uint64_t>(value));
  const auto steps = static_cast<double>((keepsTies_ ? ofValue : random_).between(-lastPlaces_, lastPlaces_));
  return value + (steps * places * lastPlace(precision, magnitude));
}

double Perturbation::choose(std::initializer_list<double> options) {
  return options.begin()[commonChoice_.value_or(random_.bits()) % options.size()];
}

void Perturbation::disturbOperand(Tensor& operand, DType precision, double places) {
  tensorSeed_ = random_.bits();
  // The errors of a long sum of equal numbers all have one sign, and do not average out.
  const bool leansOneWay = isBiased_ && std::ssize(operand.cells) >= kLongSum;
  for (size_t i = 0; i < operand.cells.size(); ++i) {
    double value = nudged(operand.number(i), precision, operand.magnitude(i), places);
    if (leansOneWay && std::isfinite(value)) value = operand.number(i) + std::abs(value - operand.number(i));
    operand.cells[i] = realCell(roundTo(operand.type.dtype, value));
  }
}

void Perturbation::disturbResult(Tensor& result, unsigned traits, int64_t terms) {
  tensorSeed_ = random_.bits();
  commonChoice_ = random_.chance(0.5) ? std::optional(random_.bits()) : std::nullopt;
  const DType dtype = result.type.dtype;
  const bool isComposite = (traits & kComposite) != 0;
  for (size_t i = 0; i < result.cells.size(); ++i) {
    double value = result.number(i);
    const double magnitude = result.magnitude(i);
    if ((traits & (kRounds | kComposite)) != 0) value = nudged(value, dtype, magnitude);
    if (isComposite && terms >= kLongSum) value = nudged(value, computeType(dtype), magnitude, std::sqrt(terms));
    if (isComposite && (traits & kProportional) == 0 && addsAbsoluteError_) {
      // Formulas such as 1 + erf(x) cancel, so a small result has the error of a result near 1. A power of two would
      // leave the lower bits of a zero as they are.
      const double error = lastPlace(computeType(dtype), 1) * (0.75 + (random_.unit() / 2));
      // In a normalization, what is near 1 is a sum.
      value += choose({-error, 0, error}) * ((traits & kNormalizes) != 0 ? std::sqrt(terms) : 1);
    }
    value = roundTo(dtype, value);
    // Whether an infinity survives, or meets its opposite or a zero, depends on the formula too.
    if (isComposite && !std::isfinite(magnitude))
      value = keepsInfinities_ ? choose({INFINITY, -INFINITY}) : choose({NAN, INFINITY, -INFINITY});
    if ((traits & (kEitherZero | kComposite)) != 0 && value == 0) value = choose({0.0, -0.0});
    result.cells[i] = realCell(value);
  }
}

Tensor Perturbation::withTiesBroken(const Tensor& operand, double nanRank) {
  std::vector<size_t> order(operand.cells.size());
  std::iota(order.begin(), order.end(), 0);
  // Kernels prefer the first or the last, so those must come up however many there are.
  if (random_.chance(0.5)) {
    random_.shuffle(order);
  } else if (random_.chance(0.5)) {
    std::ranges::reverse(order);
  }
  Tensor ranks{{DType::F64, operand.type.shape}, std::vector<Cell>(order.size(), realCell(NAN))};
  const auto isNan = [&](size_t i) { return std::isnan(operand.number(i)); };
  if (std::isnan(nanRank)) std::erase_if(order, isNan);
  std::ranges::stable_sort(
      order, {}, [&](size_t i) { return isNan(i) ? std::pair(nanRank, 0.0) : std::pair(0.0, operand.number(i)); });
  for (size_t rank = 0; rank < order.size(); ++rank) ranks.cells[order[rank]] = realCell(static_cast<double>(rank));
  return ranks;
}

}  // namespace tensift
