#pragma once

#include <functional>

#include "graph/ir/graph.h"
#include "outcome/run_result.h"

namespace tensift {

class UnspecifiedElements;

// The indices that a compiler has given for an operator that picks among equal elements.
struct ClaimedIndices {
  std::string result;
  Tensor indices;
  // Then floats that differ in eager may have tied.
  bool mayBeRounded = false;
};

// The ways in which eager can run a program. From those after Plain the judge learns what it may not rely on.
struct Variation {
  enum class Mode {
    // Like Plain, but it refuses a call whose result is undefined or vast. Programs are built this way.
    Cautious,
    Plain,
    // Gives each operator contiguous copies, so that it does not share a kernel's faults with strides.
    Contiguous,
    // From here on the copies have no gaps or overlaps, but keep the order of dimensions, on which views depend.
    Baseline,
    Float64,
    // Rounds as another correct implementation might.
    Perturbed,
    // Gives other values to the elements that have no one right value, and changes nothing else.
    Scrambled,
  };
  Mode mode = Mode::Plain;
  uint64_t seed = 0;
  // Baseline and Perturbed write to it; Float64 and Scrambled read it.
  UnspecifiedElements* unspecified = nullptr;
  // The bytes of the generator's state from which a program that shares random numbers draws, in place of the seed 0.
  const std::vector<uint8_t>* randomState = nullptr;
  // A graph with `backward` is differentiated for the uneven cotangents too.
  bool withUneven = false;
  // Eager takes each of them that picks an element equal to its own choice.
  const ClaimedIndices* claimed = nullptr;
  // The target's functions bound their absolute error alone, which later operators may magnify.
  bool approximates = false;
  // Its sums may take in a product unrounded, as a GPU's do.
  bool fusesProducts = false;
  // It computes any wider float in this type.
  std::optional<DType> computesIn{};
};

// The seed of the perturbed run whose results are those of the float64 run, rounded. Where a formula has an exact
// answer, such as a normalization of one element, a compiler may hit it, and no sampling would.
inline constexpr uint64_t kCorrectlyRoundedRun = 48;

inline constexpr int64_t kMaxCautiousElements = 1 << 21;

inline constexpr const char* kNothingToDifferentiate =
    "'backward' needs an output that depends on an input with requires_grad";

using Rerun = std::function<RunResult(const Graph&, Variation)>;

}  // namespace tensift
