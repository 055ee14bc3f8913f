#pragma once

#include "triage/experiment.h"

namespace tensift {

// The code that a variant has to reach if it is to tell anything about a bug or its fix: the lines of the suspects, and
// the functions that differ between the two builds, of those that the bug's program runs and a trivial one does not.
class Aims {
 public:
  Aims(Finding bug, Executor& old, const std::optional<TargetSpec>& fixed);

  bool isEmpty() const { return places_.empty(); }
  // It costs a run with the compiler's lines traced.
  bool areReachedBy(const Program& variant) const;

 private:
  Reached linesOf(const Program& program) const;

  Executor& old_;
  Trial traced_;
  // "file:function" and a line, or 0 for any.
  std::vector<std::pair<std::string, int>> places_;
};

}  // namespace tensift
