#pragma once

#include <map>
#include <set>

#include "oracle/numerics/unspecified_elements.h"
#include "oracle/numerics/variation.h"

namespace tensift {

// What eager can tell about a program beyond its result. Runs happen when they are first asked for.
class ReferenceRuns {
 public:
  static constexpr size_t kPerturbedRuns = kCorrectlyRoundedRun + 1;
  static constexpr size_t kScrambledRuns = 12;

  // With limited reruns it makes only a few runs of a large program, and gives those again.
  ReferenceRuns(const Graph& graph, const Rerun& rerun, bool limitsReruns, bool isLarge,
                std::function<bool()> failsWhenSmall)
      : graph_(graph),
        rerun_(rerun),
        failsWhenSmall_(std::move(failsWhenSmall)),
        limitsReruns_(limitsReruns),
        repeatsRuns_(limitsReruns && isLarge) {}

  bool limitsReruns() const { return limitsReruns_; }
  bool sharesRandomNumbers() const { return graph_.sharesRandomNumbers(); }
  // Whether the compiler is known to get the same program wrong with small extents.
  bool failsWhenSmall() const { return failsWhenSmall_ && failsWhenSmall_(); }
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
  std::function<bool()> failsWhenSmall_;
  bool limitsReruns_;
  bool repeatsRuns_;
  UnspecifiedElements unspecified_;
  std::set<size_t> perturbedSoFar_;
  size_t cellsKept_ = 0;
  // The latest run, once no more are kept.
  RunResult passing_;
  std::map<std::pair<Variation::Mode, size_t>, RunResult> runs_;
};

}  // namespace tensift
