#pragma once

#include <array>
#include <string>
#include <vector>

#include "oracle/judge/tolerances.h"

namespace tensift {

// The error of a tensor's typical element. Rounding to halves can move any one element by several percent, but it
// does not move most of them that far, and least of all in one direction.
class WholeError {
 public:
  // `leftOut` is empty, or has a flag for each cell.
  WholeError(const Tensor& eager, const Tensor& compiled, const Tolerance& tolerance,
             const std::vector<bool>& leftOut = {});

  // Allows the compiler `slack` times the movement of the typical element in a run that rounds differently.
  void observe(const Tensor& baseline, const Tensor& varied, double slack);
  // Allows, on top of that, for the error of eager's result itself.
  void observeExact(const Tensor& eager, const Tensor& exact);
  bool isExplained() const { return unexplained() == kMeasures; }
  // For an error that is not explained: "the typical element is 5.1% too large, and rounding explains 0.4%".
  std::string describe() const;

 private:
  // The change of an element as a share of itself; as a share of the typical element; and without its sign.
  enum Measure { Scale, Shift, Scatter, kMeasures };

  double changeBy(Measure measure, double from, double to) const;
  double movementBy(Measure measure, const Tensor& from, const Tensor& to) const;
  double allowed(Measure measure) const { return eagersError_.at(measure) + noise_.at(measure); }
  Measure unexplained() const;

  std::vector<size_t> cells_;
  double typicalSize_ = 0;
  std::array<double, kMeasures> error_{};
  std::array<double, kMeasures> eagersError_{};
  std::array<double, kMeasures> noise_{};
};

}  // namespace tensift
