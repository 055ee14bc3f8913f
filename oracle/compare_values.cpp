#include "oracle/compare_values.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "graph/catalogue.h"

namespace tensift {
namespace {

// How many times the largest movement seen in reruns the compiler may be off.
constexpr double kSlack = 8;

struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

// Those of torch.testing.assert_close. PyTorch's maintainers take no report of a smaller difference.
Tolerance defaultTolerance(DType dtype) {
  switch (dtype) {
    case DType::F16: return {1e-3, 1e-5};
    case DType::BF16: return {1.6e-2, 1e-5};
    case DType::F32: return {1.3e-6, 1e-5};
    case DType::F64: return {1e-7, 1e-7};
    default: return {};
  }
}

bool sameClass(double a, double b) {
  return std::isfinite(a) ? std::isfinite(b) : a == b || (std::isnan(a) && std::isnan(b));
}

// An element on which the two sides differ, and what the reruns have shown about it.
struct Suspect {
  size_t index;
  double eager;
  double compiled;
  // What the default tolerance does not cover; infinite if one side is not finite.
  double excess;
  double noise = 0;
  // Some rerun was finite, or NaN, or that infinity, where the compiled result is and eager's is not.
  bool classSeen = false;

  void observe(double dense, double varied) {
    if (std::isfinite(dense) && std::isfinite(varied)) noise = std::max(noise, std::abs(varied - dense));
    // At the edge of overflow or of a domain, the finite values are anyone's guess.
    if (std::isfinite(dense) != std::isfinite(varied)) noise = INFINITY;
    classSeen |= sameClass(varied, compiled);
  }

  bool isExplained() const { return sameClass(eager, compiled) ? excess <= kSlack * noise : classSeen; }
};

std::vector<Suspect> findSuspects(const Tensor& eager, const Tensor& compiled, const Tolerance& tolerance) {
  std::vector<Suspect> suspects;
  for (size_t i = 0; i < eager.cells.size(); ++i) {
    if (eager.cells[i] == compiled.cells[i]) continue;
    const double want = eager.number(i);
    const double got = compiled.number(i);
    double excess = std::abs(got - want) - tolerance.atol - (tolerance.rtol * std::abs(want));
    if (!std::isfinite(want) || !std::isfinite(got)) excess = sameClass(want, got) ? 0 : INFINITY;
    // Large integers can differ although their doubles do not.
    if (!isFloat(eager.type.dtype)) excess = std::max(excess, 1.0);
    if (excess > 0) suspects.push_back({i, want, got, excess});
  }
  return suspects;
}

// Reruns until every suspect is explained or the reruns are used up. False if eager could not run the program again.
bool gatherEvidence(std::vector<Suspect>& suspects, const Slot& slot, const Shape& shape, Witness& witness) {
  const Tensor* dense = witness.dense(slot);
  if (dense == nullptr || dense->type.shape != shape) return false;
  bool anyRerun = false;
  for (size_t run = 0; run <= Witness::kPerturbedRuns && !std::ranges::all_of(suspects, &Suspect::isExplained); ++run) {
    const Tensor* varied = run == 0 ? witness.float64(slot) : witness.perturbed(run - 1, slot);
    if (varied == nullptr || varied->type.shape != shape) continue;
    anyRerun = true;
    for (Suspect& suspect : suspects) suspect.observe(dense->number(suspect.index), varied->number(suspect.index));
  }
  return anyRerun;
}

// Whether the difference is still in the lower half of the digits.
bool isRounding(const Suspect& suspect, DType dtype) {
  return isFloat(dtype) && std::isfinite(suspect.excess) &&
         suspect.excess <= std::sqrt(lastPlace(dtype, 1)) * std::max(1.0, std::abs(suspect.eager));
}

std::string describeElement(size_t index, const Tensor& eager, const Tensor& compiled, const Tensor* reference) {
  const Shape& shape = eager.type.shape;
  Shape position = contiguousStrides(shape);
  for (size_t d = 0; d < shape.size(); ++d) position[d] = static_cast<int64_t>(index) / position[d] % shape[d];
  const auto element = [&](const Tensor& tensor) { return formatCell(tensor.type.dtype, tensor.cells[index]); };
  const bool hasReference = reference != nullptr && reference->type.shape == shape && isFloat(reference->type.dtype);
  return fmt::format("at {} eager has {}, compiled {}{}", position, element(eager), element(compiled),
                     hasReference ? ", float64 " + element(*reference) : "");
}

bool contradictsItself(const Tensor& eager, const Tensor* dense, const Suspect& worst, const Tolerance& tolerance) {
  if (dense == nullptr || dense->type != eager.type) return false;
  return std::ranges::any_of(findSuspects(eager, *dense, tolerance), [&](const Suspect& other) {
    return other.index == worst.index && other.excess > kSlack * worst.noise;
  });
}

// Wide enough for the noise that was measured, so that a repro passes once the bug is fixed.
Mismatch mismatchAt(const Slot& slot, const Suspect& worst, const std::vector<Suspect>& suspects, Tolerance tolerance) {
  double noise = 0;
  for (const Suspect& suspect : suspects) {
    if (std::isfinite(suspect.noise)) noise = std::max(noise, kSlack * suspect.noise);
  }
  tolerance.atol = std::max(tolerance.atol, std::min(noise, worst.excess / 2));
  constexpr std::array kKindByRole{Kind::Value, Kind::Gradient, Kind::Mutation};
  return {kKindByRole[static_cast<size_t>(slot.role)], slot, tolerance.rtol, tolerance.atol};
}

}  // namespace

Outcome compareValues(const Slot& slot, const Tensor& eager, const Tensor& compiled, Witness& witness) {
  if (eager.cells == compiled.cells) return {};
  const DType dtype = eager.type.dtype;
  const unsigned traits = witness.traitsBehind(slot);
  const Tolerance tolerance = (traits & (kRounds | kComposite)) != 0 ? defaultTolerance(dtype) : Tolerance{};
  std::vector<Suspect> suspects = findSuspects(eager, compiled, tolerance);
  if (suspects.empty()) return {};

  const auto inconclusive = [](const std::string& reason) { return Outcome{Verdict::Inconclusive, reason}; };
  if ((traits & kUnspecified) != 0) return inconclusive("it is computed from uninitialised memory");
  if (traits != kExact && !gatherEvidence(suspects, slot, eager.type.shape, witness)) {
    return inconclusive("the results differ, but LibTorch cannot run the program to tell whether rounding explains it");
  }

  const auto unexplained = std::ranges::count_if(suspects, std::not_fn(&Suspect::isExplained));
  if (unexplained == 0) {
    if (std::ranges::all_of(suspects, [&](const Suspect& suspect) { return isRounding(suspect, dtype); })) return {};
    return inconclusive("the results differ, but eager's own moves as far between runs that round differently");
  }
  if (const auto op = witness.unstableOperatorBehind(slot)) {
    return inconclusive(fmt::format("the results differ behind {}, which has no one right answer here", *op));
  }
  const Suspect& worst =
      *std::ranges::max_element(suspects, {}, [](const Suspect& s) { return s.isExplained() ? 0 : s.excess; });
  Outcome outcome{Verdict::Mismatch,
                  fmt::format("{} of {} elements differ; {}", unexplained, eager.cells.size(),
                              describeElement(worst.index, eager, compiled, witness.float64(slot))),
                  {},
                  mismatchAt(slot, worst, suspects, tolerance)};
  if (contradictsItself(eager, witness.dense(slot), worst, tolerance)) {
    outcome.mismatch->eagerAtFault = true;
    outcome.message += "; eager is at fault, since LibTorch gives another result on dense copies of the operands";
  }
  return outcome;
}

}  // namespace tensift
