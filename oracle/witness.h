#pragma once

#include <deque>
#include <optional>

#include "oracle/variation.h"

namespace tensift {

// What eager can tell about a program beyond its result. Runs happen when they are first asked for.
class Witness {
 public:
  static constexpr size_t kPerturbedRuns = 48;

  Witness(const Graph& graph, const Rerun& rerun) : graph_(graph), rerun_(rerun) {}

  // Each is null if eager rejects the program in that form.
  const Tensor* dense(const Slot& slot) { return tensorOf(0, slot); }
  const Tensor* float64(const Slot& slot) { return tensorOf(1, slot); }
  const Tensor* perturbed(size_t run, const Slot& slot) { return tensorOf(2 + run, slot); }

  // The traits of all the operators that the slot's value depends on.
  unsigned traitsBehind(const Slot& slot) const;

  // One of those operators that has no one right answer here: rounding carries its operand across a jump or a pole, or
  // the operand is one on which correct kernels differ. Sampling alone misses these too often.
  std::optional<std::string> unstableOperatorBehind(const Slot& slot) const;

 private:
  const Tensor* tensorOf(size_t run, const Slot& slot);
  std::vector<const Node*> nodesBehind(const Slot& slot) const;

  const Graph& graph_;
  const Rerun& rerun_;
  std::deque<RunResult> runs_;
};

}  // namespace tensift
