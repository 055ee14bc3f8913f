#pragma once

#include "oracle/judge/reference_runs.h"
#include "outcome/outcome.h"

namespace tensift {

// Decides whether compiled runs of one program are bugs; docs/judge.md has the method. `rerun` is asked only when the
// two sides differ by more than a tolerance, and never twice for the same.
class Judge {
 public:
  Judge(const Graph& graph, const RunResult& eager, const Rerun& rerun, JudgeOptions options = {});
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  Outcome operator()(const RunResult& compiled);

 private:
  RunResult rerunFrugally(const Graph& program, Variation variation) const;

  const Graph& graph_;
  const RunResult& eager_;
  const Rerun& rerun_;
  JudgeOptions options_;
  const RunResult* compiled_ = nullptr;
  Rerun frugal_;
  ReferenceRuns references_;
};

inline Outcome judge(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun,
                     JudgeOptions options = {}) {
  return Judge(graph, eager, rerun, std::move(options))(compiled);
}

// The verdict when eager has failed and the compiler is not asked.
Outcome judgeEagerFailure(const Failure& failure);

}  // namespace tensift
