#pragma once

#include <map>
#include <set>

#include "oracle/judge/unpromised.h"
#include "oracle/numerics/unspecified_elements.h"
#include "oracle/numerics/variation.h"

namespace tensift {

struct JudgeOptions {
  Unpromised unpromised{};
  // A GPU's sums may take in a product unrounded.
  bool isOnGpu = false;
  // A large program gets only a few reruns, which is enough to follow a bug that a thorough judge has seen, and none
  // are spent on the wording of an inconclusive verdict.
  bool limitsReruns = false;
  // Asked about a gross error in a large tensor.
  std::function<bool()> failsWhenSmall{};
};

// What eager can tell about a program beyond its result. Runs happen when they are first asked for.
class ReferenceRuns {
 public:
  static constexpr size_t kPerturbedRuns = kCorrectlyRoundedRun + 1;
  static constexpr size_t kScrambledRuns = 12;

  // With limited reruns it makes only a few runs of a large program, and gives those again.
  ReferenceRuns(const Graph& graph, const Rerun& rerun, const JudgeOptions& options, bool isLarge)
      : graph_(graph), rerun_(rerun), options_(options), repeatsRuns_(options.limitsReruns && isLarge) {}

  const Unpromised& unpromised() const { return options_.unpromised; }
  bool limitsReruns() const { return options_.limitsReruns; }
  bool sharesRandomNumbers() const { return graph_.sharesRandomNumbers(); }
  // Whether the compiler is known to get the same program wrong with small extents.
  bool failsWhenSmall() const { return options_.failsWhenSmall && options_.failsWhenSmall(); }
  // It is not kept, and nothing is learnt from it, so it costs about as much as a plain run.
  RunResult quickFloat64() const { return rerun_(graph_, {Variation::Mode::Float64}); }

  const RunResult& plain() { return run(Variation::Mode::Plain); }
  const RunResult& contiguous() { return run(Variation::Mode::Contiguous); }
  const RunResult& baseline() { return run(Variation::Mode::Baseline); }
  const RunResult& float64() { return run(Variation::Mode::Float64); }
  // What these two give may be gone after the next run.
  const RunResult& perturbed(size_t number) { return run(Variation::Mode::Perturbed, number); }
  const RunResult& scrambled(size_t number) { return run(Variation::Mode::Scrambled, number); }

  // Whether some perturbed or scrambled run passes the test.
  bool anyRerun(const std::function<bool(const RunResult&)>& test);

  // Whether the program has outputs that require a gradient, and would fail if it were asked for one.
  bool refusesBackward() const;

  // The traits of all the operators that the slot's value depends on.
  unsigned traitsBehind(const Slot& slot) const;
  // Whether one of those operators gives float16 or bfloat16.
  bool hasHalvesBehind(const Slot& slot);
  // The first of those operators whose result has elements with no one right value.
  const Node* unspecifiedOperatorBehind(const Slot& slot);
  // For the indices of an operator with ties: eager's, but the compiler's wherever those pick an equal element.
  std::optional<RunResult> withTiesAsIn(const Slot& slot, const Tensor& compiled);
  // An operator that writes to memory which overlaps itself or another operand.
  const Node* overlappingWrite();

 private:
  const RunResult& run(Variation::Mode mode, size_t number = 0);
  void perturbAll();
  std::vector<const Node*> nodesBehind(const Slot& slot) const;

  const Graph& graph_;
  const Rerun& rerun_;
  const JudgeOptions& options_;
  bool repeatsRuns_;
  UnspecifiedElements unspecified_;
  std::set<size_t> perturbedSoFar_;
  size_t cellsKept_ = 0;
  // The latest run, once no more are kept.
  RunResult passing_;
  std::map<std::pair<Variation::Mode, size_t>, RunResult> runs_;
};

}  // namespace tensift
