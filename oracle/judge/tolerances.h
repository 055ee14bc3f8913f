#pragma once

#include <optional>
#include "graph/ir/tensor.h"

namespace tensift {

// Every number by which the judge tells rounding from a bug. docs/judge.md has the method.

// How many times the largest movement seen in reruns the compiler may be off.
inline constexpr double kSlack = 4;

inline constexpr const char* kMovesAsFar =
    "the results differ, but eager's own moves as far between runs that round differently";

struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

Tolerance defaultTolerance(DType dtype);
// How far an element of that magnitude may be off without any rerun.
double allowance(const Tolerance& tolerance, DType dtype, double magnitude);

double largestOf(const Tensor& tensor);
// The largest of any element. Infinite where NaN or an infinity is on one side only.
double distanceBetween(const Tensor& eager, const Tensor& compiled);

// The rest is for code that no graph holds, which can only be measured as a whole.

enum class Difference { Rounding, Noise, Slight, Gross };
// `noise` is the furthest that eager's result has moved in shaken runs, or 0.
Difference weighDifference(const Tensor& eager, const Tensor& compiled, double noise);

// By what share two Python numbers differ, if rounding in a tensor of that dtype can explain it. A printed one may also
// be off by its `lastDigit`.
std::optional<double> roundingBetweenNumbers(double eager, double compiled, DType precision, double lastDigit = 0);

}  // namespace tensift
