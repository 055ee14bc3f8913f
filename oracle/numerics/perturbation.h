#pragma once

#include <optional>

#include "graph/ir/tensor.h"
#include "support/random.h"

namespace tensift {

// Changes values as another correct implementation might have.
class Perturbation {
 public:
  explicit Perturbation(uint64_t seed);

  // Such a run moves results by several last places, as a loose approximation in float32 does.
  static bool isHarsh(uint64_t seed) { return seed % 4 == 3; }

  // Rounding inside a composite operator acts like a change in the last bits of its operands, at that precision.
  void disturbOperand(Tensor& operand, DType precision, double places = 1);
  // `terms` is how many numbers may have been added up for one element.
  void disturbResult(Tensor& result, unsigned traits, int64_t terms);
  // Float64 values in the same order as the operand's, of which no two are equal. NaNs come first if `nanRank` is
  // negative, and last if it is positive; if it is NaN, they stay.
  Tensor withTiesBroken(const Tensor& operand, double nanRank);

 private:
  double nudged(double value, DType precision, double magnitude, double places = 1);
  double choose(std::initializer_list<double> options);

  Random random_;
  int64_t lastPlaces_;
  bool addsAbsoluteError_;
  bool isBiased_;
  // A NaN is final, so an infinity would seldom get through a long program if each step could turn it into one.
  bool keepsInfinities_;
  // Equal numbers of a tensor move alike, as they do in a real kernel, so that ties last until they matter.
  bool keepsTies_;
  uint64_t tensorSeed_ = 0;
  // A kernel tends to make the same choice for every element of a result, so half the time we do too.
  std::optional<uint64_t> commonChoice_;
};

}  // namespace tensift
