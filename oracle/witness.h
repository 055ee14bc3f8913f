#pragma once

#include <map>

#include "oracle/open_values.h"
#include "oracle/variation.h"

namespace tensift {

// What eager can tell about a program beyond its result. Runs happen when they are first asked for.
class Witness {
 public:
  static constexpr size_t kPerturbedRuns = 48;
  static constexpr size_t kScrambledRuns = 12;

  Witness(const Graph& graph, const Rerun& rerun, bool isHasty) : graph_(graph), rerun_(rerun), isHasty_(isHasty) {}

  bool isHasty() const { return isHasty_; }

  const RunResult& contiguous() { return run(Variation::Mode::Contiguous); }
  const RunResult& baseline() { return run(Variation::Mode::Baseline); }
  const RunResult& float64() { return run(Variation::Mode::Float64); }
  const RunResult& perturbed(size_t number) { return run(Variation::Mode::Perturbed, number); }
  const RunResult& scrambled(size_t number) { return run(Variation::Mode::Scrambled, number); }

  // Whether some perturbed or scrambled run passes the test.
  bool anyRerun(const std::function<bool(const RunResult&)>& test);

  // Whether the program has outputs that require a gradient, and would fail if it were asked for one.
  bool refusesBackward() const;

  // The traits of all the operators that the slot's value depends on.
  unsigned traitsBehind(const Slot& slot) const;
  // The first of those operators whose result has elements with no one right value.
  const Node* openOperatorBehind(const Slot& slot);
  // An operator that writes to memory which overlaps itself or another operand.
  const Node* overlappingWrite();

 private:
  const RunResult& run(Variation::Mode mode, size_t number = 0);
  std::vector<const Node*> nodesBehind(const Slot& slot) const;

  const Graph& graph_;
  const Rerun& rerun_;
  bool isHasty_;
  OpenValues openValues_;
  std::map<std::pair<Variation::Mode, size_t>, RunResult> runs_;
};

}  // namespace tensift
