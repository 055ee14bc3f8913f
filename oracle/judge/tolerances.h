#pragma once

#include <optional>
#include "graph/ir/tensor.h"

namespace tensift {

// Every number by which the judge tells rounding from a bug. docs/judge.md has the method.

// How many times the largest movement seen in reruns the compiler may be off.
inline constexpr double kSlack = 4;

// The same for the typical element of a result in halves. Kernels compute those in float32 and round once, by half a
// last place at most, where a gentle rerun moves both operands and results by a whole one.
inline constexpr double kWholeSlack = 0.5;
// Shaken runs are too few to show the furthest.
inline constexpr double kWholeSlackWhenShaken = 2;
// The typical element may always be off by this share, which is two to four last places of a bfloat16.
inline constexpr double kLeastWholeError = 1.0 / 64;
// A tensor whose typical element may be off by more than this share has no digits to judge as a whole.
inline constexpr double kAllNoise = 1.0 / 2;

inline constexpr const char* kMovesAsFar =
    "the results differ, but eager's own moves as far between runs that round differently";

struct Tolerance {
  double rtol = 0;
  double atol = 0;
  // An absolute error that passes however small the element is.
  double floor = 0;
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

// A float of Python's, or one that is printed in a string.
struct Number {
  double eager = 0;
  double compiled = 0;
  // A printed one may be off by this much.
  double lastDigit = 0;
  // The furthest that eager's has moved in shaken runs, if there were any.
  std::optional<double> noise{};
};

// `precision` is the narrowest dtype that the function uses.
Difference weighDifference(const Number& number, DType precision);

}  // namespace tensift
