#include "oracle/judge/compare_values.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "graph/ops/catalogue.h"
#include "oracle/judge/tolerances.h"
#include "oracle/judge/whole_error.h"
#include "oracle/numerics/perturbation.h"

namespace tensift {
namespace {

constexpr double kChaoticShare = 16;
constexpr size_t kExcerptElements = 64;
// In a tensor of more cells, a gross error is judged from the worst cell of each of so many stretches.
constexpr size_t kLargeTensor = 1 << 18;
constexpr size_t kStretches = 1024;
// With no other traits, a float64 run that agrees with eager shows that rounding moves the result little.
constexpr unsigned kSmooth =
    kRounds | kComposite | kProportional | kEitherZero | kNormalizes | kFiniteOnly | kMultiplies | kLapack | kPairsKeys;

bool sameClass(double a, double b) { return std::isfinite(a) ? std::isfinite(b) : isSameNumber(a, b); }

// An element on which the two sides differ, and what the reruns have shown about it.
struct Suspect {
  size_t index;
  double eager;
  double compiled;
  // What the tolerance does not cover; infinite if one side is not finite.
  double excess;
  double noise = 0;
  // Some rerun was finite, or NaN, or that infinity, where the compiled result is and eager's is not.
  bool classSeen = false;
  // It depends on an element that has no one right value.
  bool isUnspecified = false;

  void observe(double baseline, double varied) {
    if (std::isfinite(baseline) && std::isfinite(varied)) noise = std::max(noise, std::abs(varied - baseline));
    // At the edge of overflow or of a domain, the finite values are anyone's guess.
    if (std::isfinite(baseline) != std::isfinite(varied)) noise = INFINITY;
    classSeen |= sameClass(varied, compiled);
  }

  bool isExplained() const {
    return isUnspecified || (sameClass(eager, compiled) ? excess <= kSlack * noise : classSeen);
  }
};

std::vector<Suspect> findSuspects(const Tensor& eager, const Tensor& compiled, const Tolerance& tolerance) {
  std::vector<Suspect> suspects;
  for (size_t i = 0; i < eager.cells.size(); ++i) {
    if (eager.cells[i] == compiled.cells[i]) continue;
    const double want = eager.number(i);
    const double got = compiled.number(i);
    double excess = std::abs(got - want) - allowance(tolerance, eager.type.dtype, eager.magnitude(i));
    if (!std::isfinite(want) || !std::isfinite(got)) excess = sameClass(want, got) ? 0 : INFINITY;
    // Large integers can differ although their doubles do not.
    if (!isFloat(eager.type.dtype)) excess = std::max(excess, 1.0);
    if (excess > 0) suspects.push_back({i, want, got, excess});
  }
  return suspects;
}

// Null if the run failed, or gave the slot another shape.
const Tensor* tensorIn(const RunResult& run, const Slot& slot, const Tensor& like) {
  const Observation* observation = run.find(slot);
  const bool fits = observation != nullptr && observation->tensor.type.shape == like.type.shape &&
                    observation->tensor.cells.size() == like.cells.size();
  return fits ? &observation->tensor : nullptr;
}

// An element that moves by more than its own size, and by a good part of the largest one, has no digits to compare.
void forgiveChaos(std::vector<Suspect>& suspects, const Tensor& baseline) {
  double largest = 0;
  for (size_t i = 0; i < baseline.cells.size(); ++i) {
    if (std::isfinite(baseline.magnitude(i))) largest = std::max(largest, baseline.magnitude(i));
  }
  for (Suspect& suspect : suspects) {
    const bool isChaotic = suspect.noise > std::max(std::abs(suspect.eager), largest / kChaoticShare);
    if (isChaotic) suspect.noise = std::max(suspect.noise, largest);
  }
}

// Eager computes some formulas step by step in half precision. Only the float64 run would have shown by how much.
void allowForNarrowFormula(std::vector<Suspect>& suspects, DType dtype, unsigned traits) {
  if ((traits & kComposite) == 0 || computeType(dtype) == dtype) return;
  for (Suspect& suspect : suspects) suspect.noise = std::max(suspect.noise, lastPlace(dtype, 1) / kSlack);
}

// Reruns until every suspect is explained or the reruns are used up. False if eager refused too many of them.
bool measureNoise(std::vector<Suspect>& suspects, const Slot& slot, const Tensor& baseline, ReferenceRuns& references) {
  size_t refused = 0;
  // The float64 run is given the baseline's random numbers, but its backward pass uses those that it drew itself.
  const size_t first = slot.role == Slot::Role::Gradient && (references.traitsBehind(slot) & kRandom) != 0 ? 1 : 0;
  for (size_t run = first;
       run <= ReferenceRuns::kPerturbedRuns && !std::ranges::all_of(suspects, &Suspect::isExplained); ++run) {
    const Tensor* varied = tensorIn(run == 0 ? references.float64() : references.perturbed(run - 1), slot, baseline);
    if (varied == nullptr) {
      if (run == 0) allowForNarrowFormula(suspects, baseline.type.dtype, references.traitsBehind(slot));
      ++refused;
      continue;
    }
    for (Suspect& suspect : suspects) suspect.observe(baseline.number(suspect.index), varied->number(suspect.index));
  }
  forgiveChaos(suspects, baseline);
  return refused <= ReferenceRuns::kPerturbedRuns * 3 / 4;
}

void markWhatUnspecifiedElementsTouch(std::vector<Suspect>& suspects, const Slot& slot, const Tensor& baseline,
                                      ReferenceRuns& references) {
  for (size_t run = 0; run < ReferenceRuns::kScrambledRuns; ++run) {
    const Tensor* varied = tensorIn(references.scrambled(run), slot, baseline);
    for (Suspect& suspect : suspects) {
      suspect.isUnspecified |= varied == nullptr || varied->cells[suspect.index] != baseline.cells[suspect.index];
    }
  }
}

// Whether the difference is still in the lower half of the digits.
bool isRounding(const Suspect& suspect, DType dtype) {
  return isFloat(dtype) && std::isfinite(suspect.excess) &&
         suspect.excess <= std::sqrt(lastPlace(dtype, 1)) * std::max(1.0, std::abs(suspect.eager));
}

std::string formatElement(const Tensor& tensor, size_t index) {
  const auto part = [&](size_t at) { return formatCell(tensor.type.dtype, tensor.cells[at]); };
  return isComplex(tensor.type.dtype) ? fmt::format("({}, {})", part(2 * index), part((2 * index) + 1)) : part(index);
}

Excerpt excerptAround(const Suspect& worst, const std::vector<Suspect>& suspects, const Tensor& eager,
                      const Tensor& compiled) {
  const size_t parts = cellsPerElement(eager.type.dtype);
  const size_t count = eager.cells.size() / parts;
  const size_t length = std::min(count, kExcerptElements);
  const size_t centre = worst.index / parts;
  Excerpt excerpt{eager.type.shape, std::min(centre - std::min(centre, length / 2), count - length)};
  for (size_t i = excerpt.start; i < excerpt.start + length; ++i) {
    excerpt.eager.push_back(formatElement(eager, i));
    excerpt.compiled.push_back(formatElement(compiled, i));
  }
  for (const Suspect& suspect : suspects) {
    const size_t place = (suspect.index / parts) - excerpt.start;
    if (place < length && !suspect.isExplained()) excerpt.wrong.push_back(place);
  }
  return excerpt;
}

std::string describeElement(size_t cell, const Tensor& eager, const Tensor& compiled, const Tensor* reference) {
  const Shape& shape = eager.type.shape;
  const size_t index = cell / cellsPerElement(eager.type.dtype);
  Shape position = contiguousStrides(shape);
  for (size_t d = 0; d < shape.size(); ++d) position[d] = static_cast<int64_t>(index) / position[d] % shape[d];
  const auto element = [&](const Tensor& tensor) { return formatElement(tensor, index); };
  const bool hasReference = reference != nullptr && isFloat(reference->type.dtype);
  return fmt::format("at {} eager has {}, compiled {}{}", position, element(eager), element(compiled),
                     hasReference ? ", float64 " + element(*reference) : "");
}

const Suspect& worstOf(const std::vector<Suspect>& suspects) {
  return *std::ranges::max_element(suspects, {}, [](const Suspect& s) { return s.isExplained() ? 0 : s.excess; });
}

// Whether eager, given contiguous operands, sides with the compiler against itself; or is far from itself, where the
// compiler calls the same faulty kernel.
bool contradictsItself(const Tensor* contiguous, const Tensor* plain, const Suspect& worst) {
  if (contiguous == nullptr) return false;
  const double other = contiguous->number(worst.index);
  const double own = plain == nullptr ? other : plain->number(worst.index);
  const double leeway = std::max(kSlack * worst.noise, std::max(std::abs(own), std::abs(other)) / kChaoticShare);
  const auto isFar = [&](double value) { return !std::isfinite(value) || std::abs(value - other) > leeway; };
  // A kernel that reads outside its operand gives something else at each call, also in the target's own eager.
  const bool areBothWild = isFar(worst.eager) && isFar(worst.compiled);
  if (std::isfinite(other) && std::isfinite(worst.noise) && (isFar(own) || areBothWild)) return true;
  if (!sameClass(other, worst.compiled)) return false;
  return !sameClass(other, worst.eager) || kSlack * std::abs(other - worst.compiled) < std::abs(other - worst.eager);
}

// Wide enough for the noise that was measured, so that a repro passes once the bug is fixed.
Mismatch mismatchAt(const Slot& slot, const Suspect& worst, const std::vector<Suspect>& suspects, Tolerance tolerance) {
  double noise = 0;
  for (const Suspect& suspect : suspects) {
    if (std::isfinite(kSlack * suspect.noise)) noise = std::max(noise, kSlack * suspect.noise);
  }
  const bool isFaint =
      tolerance.atol > 0 && std::isfinite(worst.excess) &&
      std::abs(worst.compiled - worst.eager) <= tolerance.atol + (tolerance.rtol * std::abs(worst.eager));
  const double atol = isFaint ? worst.excess / 2 : std::max(tolerance.atol, std::min(noise, worst.excess / 2));
  constexpr std::array kKindByRole{Kind::Value, Kind::Gradient, Kind::Mutation};
  return {
      .kind = kKindByRole[static_cast<size_t>(slot.role)],
      .slot = slot,
      .rtol = tolerance.rtol,
      .atol = atol,
      .isFaint = isFaint,
      .error = std::isfinite(worst.excess) ? std::min(1.0, worst.excess / std::max(1.0, std::abs(worst.eager))) : 1};
}

Outcome differing(const std::string& howMany, const Slot& slot, const std::vector<Suspect>& suspects,
                  const Tensor& eager, const Tensor& compiled, const Tensor* reference, const Tolerance& tolerance) {
  const Suspect& worst = worstOf(suspects);
  Outcome outcome{Verdict::Mismatch,
                  fmt::format("{} of {} {} differ; {}", howMany, eager.cells.size(),
                              isComplex(eager.type.dtype) ? "parts" : "elements",
                              describeElement(worst.index, eager, compiled, reference)),
                  {},
                  mismatchAt(slot, worst, suspects, tolerance)};
  outcome.mismatch->excerpt = excerptAround(worst, suspects, eager, compiled);
  if (reference != nullptr && isFloat(eager.type.dtype))
    outcome.mismatch->evidence = {worst.eager, worst.compiled, reference->number(worst.index)};
  if (outcome.mismatch->isFaint) outcome.message += "; the numbers are too small for assert_close to notice by default";
  return outcome;
}

// Sixty reruns of a large program take minutes and gigabytes, and an error as large as the values needs one.
std::optional<Outcome> judgeGrossError(const Slot& slot, const Tensor& eager, const Tensor& compiled,
                                       const Tolerance& tolerance, ReferenceRuns& references) {
  const size_t cells = eager.cells.size();
  double mean = 0;
  for (size_t i = 0; i < cells; ++i) mean += std::isfinite(eager.magnitude(i)) ? eager.magnitude(i) / cells : 0;
  std::vector<Suspect> sample(kStretches, Suspect{0, 0, 0, 0});
  size_t count = 0;
  for (size_t i = 0; i < cells && mean > 0; ++i) {
    const double error = std::abs(compiled.number(i) - eager.number(i));
    if (!std::isfinite(error) || error * kChaoticShare <= std::max(mean, eager.magnitude(i))) continue;
    const double excess = error - allowance(tolerance, eager.type.dtype, eager.magnitude(i));
    Suspect& worst = sample[i * kStretches / cells];
    if (excess > worst.excess) worst = {i, eager.number(i), compiled.number(i), excess};
    ++count;
  }
  std::erase_if(sample, [](const Suspect& suspect) { return suspect.excess == 0; });
  const unsigned traits = references.traitsBehind(slot);
  if (sample.empty() || (traits & kRandom) != 0 || ((traits & ~kSmooth) != 0 && !references.failsWhenSmall()))
    return std::nullopt;
  const RunResult wide = references.quickFloat64();
  const Tensor* reference = tensorIn(wide, slot, eager);
  const auto isUnsteady = [&](const Suspect& suspect) {
    return !(std::abs(reference->number(suspect.index) - suspect.eager) * kSlack * kChaoticShare < suspect.excess);
  };
  if (reference == nullptr) return std::nullopt;
  const size_t unsteady = std::erase_if(sample, isUnsteady);
  if (unsteady >= sample.size()) return std::nullopt;
  return differing(fmt::format("at least {}", count), slot, sample, eager, compiled, reference, tolerance);
}

// A tie leaves open which of the equal elements is picked, but not that it is one of them.
std::optional<Outcome> judgeTiedIndices(const Slot& slot, const Tensor& eager, const Tensor& compiled,
                                        ReferenceRuns& references) {
  const std::optional<RunResult> run = references.withTiesAsIn(slot, compiled);
  const Tensor* allowed = run ? tensorIn(*run, slot, eager) : nullptr;
  const std::vector<Suspect> wrong = allowed != nullptr ? findSuspects(*allowed, compiled, {}) : std::vector<Suspect>();
  if (wrong.empty()) return std::nullopt;
  Outcome outcome = differing(std::to_string(wrong.size()), slot, wrong, eager, compiled, nullptr, {});
  outcome.message += "; that is no tie, since the elements at these indices differ";
  return outcome;
}

bool isExplainedByGentleRuns(WholeError& error, const Slot& slot, const Tensor& eager, ReferenceRuns& references) {
  const Tensor& baseline = *tensorIn(references.baseline(), slot, eager);
  const Tensor* wide = tensorIn(references.float64(), slot, eager);
  if (wide == nullptr) return true;
  error.observeExact(eager, *wide);
  for (size_t run = 0; run < ReferenceRuns::kPerturbedRuns && !error.isExplained(); ++run) {
    if (Perturbation::isHarsh(run)) continue;
    const Tensor* varied = tensorIn(references.perturbed(run), slot, baseline);
    if (varied == nullptr) return true;
    error.observe(baseline, *varied, kWholeSlack);
  }
  return error.isExplained();
}

// For a result that is rounded to halves on its way, and whose elements each stay within their own noise.
std::optional<Outcome> judgeWholeError(const Slot& slot, const Tensor& eager, const Tensor& compiled,
                                       const Tolerance& tolerance, ReferenceRuns& references) {
  WholeError error(eager, compiled, tolerance);
  if (error.isExplained() || !(isHalf(eager.type.dtype) || references.hasHalvesBehind(slot))) return std::nullopt;
  if (isExplainedByGentleRuns(error, slot, eager, references)) return std::nullopt;
  std::vector<Suspect> suspects = findSuspects(eager, compiled, tolerance);
  if (references.unspecifiedOperatorBehind(slot) != nullptr) {
    markWhatUnspecifiedElementsTouch(suspects, slot, *tensorIn(references.baseline(), slot, eager), references);
    std::vector<bool> open(eager.cells.size());
    for (const Suspect& suspect : suspects) open[suspect.index] = suspect.isUnspecified;
    error = WholeError(eager, compiled, tolerance, open);
    if (isExplainedByGentleRuns(error, slot, eager, references)) return std::nullopt;
  }
  std::erase_if(suspects, [](const Suspect& one) { return one.isUnspecified || !std::isfinite(one.excess); });
  Outcome outcome = differing(std::to_string(suspects.size()), slot, suspects, eager, compiled,
                              tensorIn(references.float64(), slot, eager), tolerance);
  outcome.message += "; " + error.describe();
  // No one element's noise says what a repro must allow.
  if (!outcome.isFaint()) outcome.mismatch->atol = std::max(tolerance.atol, worstOf(suspects).excess / 2);
  return outcome;
}

// What reruns have explained element by element.
Outcome judgeExplained(const Slot& slot, const Tensor& eager, const Tensor& compiled, bool isSmall,
                       ReferenceRuns& references) {
  if (isSmall) return {};
  if (std::optional<Outcome> wrong = judgeTiedIndices(slot, eager, compiled, references)) return *wrong;
  // It takes all the reruns to name the operator.
  const Node* open = references.limitsReruns() ? nullptr : references.unspecifiedOperatorBehind(slot);
  if (open == nullptr) return {Verdict::Inconclusive, kMovesAsFar};
  return {Verdict::Inconclusive,
          fmt::format("the results differ behind {}, which has no one right answer here", open->op)};
}

}  // namespace

Outcome compareValues(const Slot& slot, const Tensor& eager, const Tensor& compiled, ReferenceRuns& references) {
  if (eager.cells == compiled.cells) return {};
  const std::optional<DType> precision = references.unpromised().precision;
  const bool isLowered = precision && isWider(eager.type.dtype, *precision);
  const DType dtype = isLowered ? *precision : eager.type.dtype;
  const unsigned traits = references.traitsBehind(slot);
  Tolerance tolerance = isLowered || (traits & (kRounds | kComposite)) != 0 ? defaultTolerance(dtype) : Tolerance{};
  if (references.unpromised().smallNumbers) tolerance.floor = defaultTolerance(dtype).atol;
  // That shortcut goes by how far eager is from float64.
  if (eager.cells.size() > kLargeTensor && !precision) {
    if (std::optional<Outcome> gross = judgeGrossError(slot, eager, compiled, tolerance, references)) return *gross;
  }
  std::vector<Suspect> suspects = findSuspects(eager, compiled, tolerance);
  if (suspects.empty()) return {};

  const auto inconclusive = [](const std::string& reason) { return Outcome{Verdict::Inconclusive, reason}; };
  const Tensor* baseline = tensorIn(references.baseline(), slot, eager);
  if (baseline == nullptr || !measureNoise(suspects, slot, *baseline, references)) {
    return inconclusive(kCannotRerun);
  }
  const bool isRandom = (traits & kRandom) != 0;
  // Reruns may draw other numbers, and their copies fill their storage even where the original does not.
  if ((traits & (kRandom | kReadsStorage)) != 0 && !findSuspects(eager, *baseline, defaultTolerance(dtype)).empty()) {
    return inconclusive(isRandom ? "the results differ behind random numbers that LibTorch cannot draw again"
                                 : "the results differ behind an operator that reads storage outside its operand");
  }
  const auto countUnexplained = [&] { return std::ranges::count_if(suspects, std::not_fn(&Suspect::isExplained)); };
  const bool isSmall =
      std::ranges::all_of(suspects, [&](const Suspect& s) { return s.isExplained() && isRounding(s, dtype); });
  if (countUnexplained() > 0 && references.unspecifiedOperatorBehind(slot) != nullptr)
    markWhatUnspecifiedElementsTouch(suspects, slot, *baseline, references);
  if (countUnexplained() == 0) {
    const bool hasReference = !isRandom || slot.role != Slot::Role::Gradient;
    const auto whole = hasReference ? judgeWholeError(slot, eager, compiled, tolerance, references) : std::nullopt;
    return whole ? *whole : judgeExplained(slot, eager, compiled, isSmall, references);
  }
  const Suspect& worst = worstOf(suspects);
  const Tensor* reference = isRandom ? nullptr : tensorIn(references.float64(), slot, eager);
  Outcome outcome =
      differing(std::to_string(countUnexplained()), slot, suspects, eager, compiled, reference, tolerance);
  // Some operators reject a contiguous operand that they take in another layout. The baseline has copies too.
  // The layout decides which element gets which of the shared random numbers.
  if (isRandom && references.sharesRandomNumbers()) return outcome;
  const Tensor* contiguous = tensorIn(references.contiguous(), slot, eager);
  const Tensor* plain = tensorIn(references.plain(), slot, eager);
  if (contradictsItself(contiguous != nullptr ? contiguous : baseline, plain, worst)) {
    const bool isOtherRelease = plain != nullptr && isSameNumber(plain->number(worst.index), worst.compiled) &&
                                contiguous != nullptr && contiguous->cells == plain->cells;
    outcome.mismatch->eagerAtFault = true;
    outcome.message +=
        isOtherRelease
            ? "; eager is at fault, or has changed: tensift's own LibTorch sides with the compiler"
            : "; eager is at fault, since LibTorch gives another result on contiguous copies of the operands";
  }
  return outcome;
}

}  // namespace tensift
