#include "oracle/judge/whole_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tensift {
namespace {

constexpr size_t kMaxCells = 1 << 14;

// The two middle values, which are one for an odd count.
std::pair<double, double> middleOf(std::vector<double> values) {
  std::ranges::sort(values);
  return {values[(values.size() - 1) / 2], values[values.size() / 2]};
}

}  // namespace

WholeError::WholeError(const Tensor& eager, const Tensor& compiled, const Tolerance& tolerance,
                       const std::vector<bool>& leftOut) {
  const DType dtype = eager.type.dtype;
  if (!isFloat(dtype) || isComplex(dtype)) return;
  std::vector<double> sizes;
  // An odd step does not stay in one column of a tensor whose extents are powers of two.
  const size_t step = (eager.cells.size() / kMaxCells) | 1U;
  for (size_t i = 0; i < eager.cells.size(); i += step) {
    const bool isMeasurable = eager.number(i) != 0 && std::isfinite(eager.number(i) - compiled.number(i));
    if (!isMeasurable || (!leftOut.empty() && leftOut[i])) continue;
    cells_.push_back(i);
    sizes.push_back(eager.magnitude(i));
  }
  if (cells_.empty()) return;
  typicalSize_ = middleOf(std::move(sizes)).second;
  for (const Measure measure : {Scale, Shift, Scatter}) {
    std::vector<double> changes;
    for (const size_t i : cells_) {
      const double distance = std::abs(compiled.number(i) - eager.number(i));
      const bool passes = distance <= allowance(tolerance, dtype, eager.magnitude(i));
      changes.push_back(passes ? 0 : changeBy(measure, eager.number(i), compiled.number(i)));
    }
    // Of two middle values, the compiler gets the smaller error and a rerun the larger.
    const auto [low, high] = middleOf(std::move(changes));
    error_[measure] = std::clamp(0.0, low, high);
  }
}

double WholeError::changeBy(Measure measure, double from, double to) const {
  if (from == to) return 0;
  if (!std::isfinite(to - from)) return INFINITY;
  if (measure == Shift) return (to - from) / typicalSize_;
  return measure == Scale ? (to - from) / from : std::abs((to - from) / from);
}

double WholeError::movementBy(Measure measure, const Tensor& from, const Tensor& to) const {
  if (cells_.empty()) return 0;
  std::vector<double> changes;
  changes.reserve(cells_.size());
  for (const size_t i : cells_) changes.push_back(changeBy(measure, from.number(i), to.number(i)));
  const auto [low, high] = middleOf(std::move(changes));
  return std::max(std::abs(low), std::abs(high));
}

void WholeError::observe(const Tensor& baseline, const Tensor& varied, double slack) {
  // In the median of a few elements, little of their rounding evens out.
  slack *= 1 + (1.0 / static_cast<double>(std::max<size_t>(cells_.size(), 1)));
  for (const Measure measure : {Scale, Shift, Scatter})
    noise_[measure] = std::max(noise_[measure], slack * movementBy(measure, baseline, varied));
}

void WholeError::observeExact(const Tensor& eager, const Tensor& exact) {
  for (const Measure measure : {Scale, Shift, Scatter}) eagersError_[measure] = movementBy(measure, eager, exact);
}

WholeError::Measure WholeError::unexplained() const {
  if (allowed(Scatter) >= kAllNoise) return kMeasures;
  for (const Measure measure : {Scale, Shift, Scatter}) {
    if (std::abs(error_[measure]) > std::max(kLeastWholeError, allowed(measure))) return measure;
  }
  return kMeasures;
}

std::string WholeError::describe() const {
  const Measure measure = unexplained();
  const bool isUp = error_.at(measure) > 0;
  const char* way = "off";
  if (measure == Scale) way = isUp ? "too large" : "too small";
  if (measure == Shift) way = isUp ? "too high" : "too low";
  return fmt::format("the typical element is {:.1f}% {}, and rounding explains {:.1f}%",
                     100 * std::abs(error_.at(measure)), way, 100 * allowed(measure));
}

}  // namespace tensift
