#pragma once

#include <functional>
#include <optional>

#include "graph/graph.h"
#include "outcome/run_result.h"
#include "support/random.h"

// The other ways in which eager can run a program, from which the judge learns what rounding may do to it.
namespace tensift {

struct Variation {
  // All but Plain also copy each operand to a dense layout first, so that they do not share a kernel's faults with
  // strides.
  enum class Mode { Plain, Dense, Float64, Perturbed };
  Mode mode = Mode::Plain;
  uint64_t seed = 0;
};

using Rerun = std::function<RunResult(const Graph&, Variation)>;

// False for a float that the integer type cannot hold.
bool isDefinedCast(double value, DType to);

// Changes values as another correct implementation might have.
class Perturbation {
 public:
  explicit Perturbation(uint64_t seed);

  // Rounding inside a composite operator acts like a change in the last bits of its operands.
  void disturbOperand(Tensor& operand);
  // `castSource` is the first operand of an operator that casts.
  void disturbResult(Tensor& result, unsigned traits, const std::optional<Tensor>& castSource);

 private:
  double nudged(DType dtype, double value);
  double choose(std::initializer_list<double> options);
  void disturbUndefinedCasts(Tensor& result, const Tensor& source);

  Random random_;
  int64_t lastPlaces_;
  bool addsAbsoluteError_;
  // A kernel tends to make the same choice for every element of a result, so half the time we do too.
  std::optional<uint64_t> commonChoice_;
};

}  // namespace tensift
