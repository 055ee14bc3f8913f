#include "triage/experiment.h"

#include "support/text.h"

namespace tensift {
namespace {

uint64_t keyOf(const Trial& trial) {
  std::string text =
      trial.program.text() + (trial.isHasty ? "hasty" : "") + (trial.limits.countsErrors ? "counts" : "");
  text += std::to_string(static_cast<int>(trial.shortcut));
  for (const Intervention& change : trial.with) text += change.spelled();
  return stableHash(text);
}

}  // namespace

Trial Experiment::trialOf(Program program, Interventions with) {
  Trial trial{finding.program, otherCures(), {.seeks = finding.outcome}, true, Shortcut::LateEntry};
  if (!shortcut) {
    // A death may depend on where the optimizer has put things.
    const bool mayGain = executor.spec().can().buildsKernels && !isHang(finding) && !finding.outcome.isDeath();
    shortcut = mayGain && isSameFailure(run(trial).outcome, finding.outcome) ? trial.shortcut : Shortcut::None;
  }
  std::tie(trial.program, trial.with, trial.shortcut) = std::tie(program, with, *shortcut);
  return trial;
}

std::vector<const Capture*> Experiment::run(const std::vector<Trial>& trials) {
  std::vector<Trial> open = trials;
  std::erase_if(open, [&](const Trial& trial) { return results_.contains(keyOf(trial)); });
  for (int attempt = 0; attempt < finding.tries() && !open.empty(); ++attempt) {
    std::vector<Capture> captures = executor.run(open);
    runs += static_cast<int>(open.size());
    for (size_t i = 0; i < open.size(); ++i) {
      const Program& program = open[i].program;
      if (program.script() != nullptr && captures[i].outcome.verdict == Verdict::Ok &&
          program.text() != finding.program.text())
        passingScripts.push_back(program);
      results_[keyOf(open[i])] = std::move(captures[i]);
    }
    std::erase_if(open, [&](const Trial& trial) { return results_[keyOf(trial)].outcome.isBug(); });
  }
  std::vector<const Capture*> captures;
  captures.reserve(trials.size());
  for (const Trial& trial : trials) captures.push_back(&results_.at(keyOf(trial)));
  return captures;
}

Interventions Experiment::otherCures() const {
  Interventions skips;
  for (const std::string& step : finding.without) skips.push_back({Intervention::Kind::Skip, step});
  return skips;
}

}  // namespace tensift
