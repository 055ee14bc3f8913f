#pragma once

#include "triage/executor.h"

namespace tensift {

// Each try of one takes the whole time limit, three times over.
inline bool isHang(const Finding& finding) { return finding.outcome.verdict == Verdict::Timeout; }

// What a correct compiler gives for the program of a finding.
inline Verdict rightVerdictOf(const Finding& finding) {
  return finding.outcome.eagerRejects ? Verdict::Invalid : Verdict::Ok;
}

// The trials of one finding, which it follows as that is reduced. None is run twice, and a flaky finding gets several
// tries at each.
class Experiment {
 public:
  Experiment(Executor& executor, Finding& finding) : executor(executor), finding(finding) {}

  Trial trialOf(Program program, Interventions with);
  std::vector<const Capture*> run(const std::vector<Trial>& trials);
  const Capture& run(const Trial& trial) { return *run(std::vector{trial}).front(); }

  // These three run the finding's own program.
  const Capture& runWith(const Interventions& with) { return run(trialOf(finding.program, with)); }
  bool failsWith(const Interventions& with) { return isSameFailure(runWith(with).outcome, finding.outcome); }
  bool isCuredBy(const Interventions& with) { return isCure(runWith(with).outcome.verdict); }
  bool isCure(Verdict verdict) const { return verdict == rightVerdictOf(finding); }

  // Skips the steps of the finding's `without`.
  Interventions otherCures() const;

  Executor& executor;
  Finding& finding;
  // The least that the compiler must do for the failure to show, once that has been searched.
  std::optional<Interventions> cheapest;
  // With which the failure still shows, once that has been tried.
  std::optional<Shortcut> shortcut;
  int runs = 0;
  // Other scripts than its own that have passed, the latest last.
  std::vector<Program> passingScripts;

 private:
  std::map<uint64_t, Capture> results_;
};

inline Interventions operator+(Interventions all, const Intervention& more) {
  all.push_back(more);
  return all;
}

}  // namespace tensift
