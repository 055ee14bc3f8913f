#include "triage/graph_reduction.h"

#include <list>

#include "graph/text.h"
#include "minimizer/minimizer.h"
#include "support/text.h"
#include "triage/bisect.h"

namespace tensift {
namespace {

// Eager's answer to a program, without what depends on its sizes and names.
std::string eagersAnswer(const Trace& trace) {
  return trace.failure ? failureKey(failedWith(Verdict::Invalid, *trace.failure)) : "";
}

class GraphReduction {
 public:
  GraphReduction(SupervisedTarget& target, Bug& bug, size_t jobs, const ReductionHooks& hooks)
      : bug_(bug), original_(bug), hooks_(hooks), targets_{&target} {
    while (targets_.size() < jobs) targets_.push_back(&helpers_.emplace_back(target.spec()));
  }

  int run() {
    probe_ = cheapestProbe(*targets_.front(), bug_);
    probe_.forks = bug_.outcome.isDeath();
    probe_.isHasty = true;
    reduce();
    if (probe_.depth.empty() && !(bug_.target.isTorch() && bug_.outcome.mismatch)) return runs_;
    // What gets reported must fail with the whole compiler, before a thorough judge.
    probe_ = {.forks = probe_.forks};
    if (stillFails(*targets_.front(), bug_.graph)) {
      gain(bug_.graph);
    } else {
      bug_ = original_;
      hooks_.onGain();
      reduce();
    }
    return runs_;
  }

 private:
  void reduce() {
    SupervisedTarget& first = *targets_.front();
    const Outcome& original = original_.outcome;
    const std::string answer = eagersAnswer(first.trace(bug_.graph, false));
    // The target's PyTorch may accept what the bundled LibTorch does not. Then only the target can sift candidates.
    const bool oracleDissents = !answer.empty() && !original.eagerRejects && original.stage() != kEagerStage;
    Subject subject;
    subject.valuesMatter = needsCulprit(original) || original.blame || original.stage() == kEagerStage;
    subject.evaluate = [&](const Graph& candidate) -> std::optional<Values> {
      Trace trace = first.trace(candidate, subject.valuesMatter);
      return oracleDissents || eagersAnswer(trace) == answer ? std::optional(std::move(trace.values)) : std::nullopt;
    };
    subject.stillFails = [&](const Graph& candidate) { return stillFails(first, candidate); };
    subject.onGain = [&](const Graph& simpler) { gain(simpler); };
    subject.width = targets_.size();
    subject.whichStillFail = [&](const std::vector<Graph>& candidates) {
      for (size_t i = 0; i < candidates.size(); ++i) targets_[i]->startRun(candidates[i], probe_);
      std::vector<bool> answers;
      answers.reserve(candidates.size());
      for (size_t i = 0; i < candidates.size(); ++i) answers.push_back(stillFails(*targets_[i], candidates[i]));
      return answers;
    };
    minimize(bug_.graph, subject);
  }

  bool stillFails(SupervisedTarget& target, const Graph& candidate) {
    for (int attempt = 0; attempt < bug_.tries(); ++attempt) {
      ++runs_;
      Outcome outcome = target.run(candidate, probe_);
      if (!isSameFailure(outcome, original_.outcome)) {
        noteOtherBug(target, candidate, std::move(outcome));
      } else if (outcome.verdict == original_.outcome.verdict &&
                 outcome.eagerRejects == original_.outcome.eagerRejects &&
                 (!outcome.isFaint() || bug_.outcome.isFaint())) {
        outcome.steps.clear();
        failing_[stableHash(printGraph(candidate))] = std::move(outcome);
        return true;
      }
    }
    return false;
  }

  void noteOtherBug(SupervisedTarget& target, const Graph& candidate, Outcome outcome) {
    if (!outcome.isBug() || !otherKeys_.insert(failureKey(outcome)).second) return;
    // It may be the probe's doing.
    if (!probe_.depth.empty()) outcome = target.run(candidate, {.forks = probe_.forks});
    if (outcome.isBug() && !isSameFailure(outcome, original_.outcome)) hooks_.onOtherBug(candidate, outcome);
  }

  void gain(const Graph& simpler) {
    bug_.outcome = failing_.at(stableHash(printGraph(simpler)));
    bug_.graph = simpler;
    hooks_.onGain();
  }

  Bug& bug_;
  const Bug original_;
  const ReductionHooks& hooks_;
  std::list<SupervisedTarget> helpers_;
  std::vector<SupervisedTarget*> targets_;
  Probe probe_;
  std::map<uint64_t, Outcome> failing_;
  std::set<std::string> otherKeys_;
  int runs_ = 0;
};

}  // namespace

int reduceGraph(SupervisedTarget& target, Bug& bug, size_t jobs, const ReductionHooks& hooks) {
  return GraphReduction(target, bug, jobs, hooks).run();
}

}  // namespace tensift
