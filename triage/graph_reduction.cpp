#include "triage/graph_reduction.h"

#include <list>

#include "graph/ir/input_rules.h"
#include "graph/ir/ordinary.h"
#include "graph/text/text.h"
#include "minimizer/graph/minimizer.h"
#include "support/text.h"
#include "triage/bisect.h"

namespace tensift {
namespace {

// Their kernels cost little more than those of one, and about half of them turn out to be needed.
constexpr size_t kCandidatesInBatch = 4;

// Eager's answer to a program, without what depends on its sizes and names.
std::string eagersAnswer(const Trace& trace) {
  return trace.failure ? failureKey(failedWith(Verdict::Invalid, *trace.failure)) : "";
}

bool isOrdinary(const Graph& graph, const Trace& trace) {
  const auto isEmpty = [](const auto& value) { return elementCount(value.second.type.shape) == 0; };
  return edgeCaseIn(graph).empty() && std::ranges::none_of(trace.values, isEmpty);
}

std::pair<Shape, Shape> wrongElementOf(const Outcome& outcome) {
  if (!outcome.mismatch || outcome.mismatch->excerpt.wrong.empty()) return {};
  const Excerpt& excerpt = outcome.mismatch->excerpt;
  const auto place = static_cast<int64_t>(excerpt.start + excerpt.wrong.front());
  Shape index = contiguousStrides(excerpt.shape);
  for (size_t d = 0; d < index.size(); ++d) index[d] = place / index[d] % excerpt.shape[d];
  return {excerpt.shape, index};
}

class GraphReduction {
 public:
  GraphReduction(SupervisedTarget& target, Bug& bug, size_t jobs, Patience& patience, const ReductionHooks& hooks,
                 Extent extent)
      : bug_(bug), original_(bug), patience_(patience), hooks_(hooks), extent_(extent), targets_{&target} {
    while (targets_.size() < jobs) targets_.push_back(&helpers_.emplace_back(target.spec()));
  }

  int run() {
    // To look for the stage of a hang, or to check it again, would take as long as all the rest.
    if (bug_.outcome.verdict == Verdict::Timeout) {
      reduce(extent_, false);
      return runs_;
    }
    // A crash ends a run early. To learn the stage of a wrong result takes whole runs, so it waits for a short graph.
    const bool isMismatch = bug_.outcome.mismatch.has_value();
    useOverrides(isMismatch ? RunOverrides() : cheapestOverrides(*targets_.front(), bug_));
    if (bug_.graph.nodes.size() > kLongGraph) reduce(Extent::Stretch, true);
    if (isMismatch) useOverrides(cheapestOverrides(*targets_.front(), bug_));
    restateWithOrdinaryInputs();
    reduce(extent_, true);
    if (overrides_.stopAfter.empty() && !bug_.target.can().runsBatches) return runs_;
    // What gets reported must fail with the whole compiler, before a thorough judge.
    overrides_ = {.forks = overrides_.forks};
    if (stillFails(*targets_.front(), bug_.graph)) {
      gain(bug_.graph);
    } else {
      bug_ = original_;
      isEnough_ = false;
      hooks_.onGain();
      patience_.renew();
      reduce(extent_, false);
    }
    return runs_;
  }

 private:
  void useOverrides(RunOverrides overrides) {
    overrides_ = std::move(overrides);
    overrides_.forks = bug_.outcome.isDeath();
    overrides_.limitsReruns = true;
  }

  // A bug that was met at an edge may not need one, and then matters far more.
  void restateWithOrdinaryInputs() {
    if (extent_ != Extent::All || edgeCaseIn(bug_.graph).empty() || bug_.outcome.eagerRejects || bug_.outcome.isDeath())
      return;
    const Graph ordinary = withOrdinaryInputs(bug_.graph);
    const auto isSound = [&](const Input& input) { return findInputFault(input, ordinary.inputs).empty(); };
    SupervisedTarget& target = *targets_.front();
    const bool sharesMemory =
        std::ranges::any_of(ordinary.inputs, [](const Input& input) { return !input.shares.empty(); });
    if (sharesMemory || !std::ranges::all_of(ordinary.inputs, isSound) || target.trace(ordinary, false).failure) return;
    if (stillFails(target, ordinary)) gain(ordinary);
  }

  void reduce(Extent extent, bool mayBatch) {
    SupervisedTarget& first = *targets_.front();
    const Outcome& original = original_.outcome;
    const Trace start = first.trace(bug_.graph, false);
    const std::string answer = eagersAnswer(start);
    const bool staysOrdinary = isOrdinary(bug_.graph, start);
    // The target's PyTorch may accept what the bundled LibTorch does not. Then only the target can sift candidates.
    const bool oracleDissents = !answer.empty() && !original.eagerRejects && original.stage() != kEagerStage;
    Subject subject;
    subject.extent = extent;
    subject.valuesMatter = needsCulprit(original) || original.blame || original.stage() == kEagerStage;
    subject.evaluate = [&](const Graph& candidate) -> std::optional<Values> {
      if (isEnough_ || patience_.hasRunOut()) return std::nullopt;
      Trace trace = first.trace(candidate, subject.valuesMatter);
      // It would rank lower, and might be another bug.
      if (staysOrdinary && !isOrdinary(candidate, trace)) return std::nullopt;
      return oracleDissents || eagersAnswer(trace) == answer ? std::optional(std::move(trace.values)) : std::nullopt;
    };
    subject.stillFails = [&](const Graph& candidate) { return stillFails(first, candidate); };
    subject.onGain = [&](const Graph& simpler) { gain(simpler); };
    subject.wrongElement = [&](const Graph& graph) {
      const auto known = failing_.find(stableHash(printGraph(graph)));
      return wrongElementOf(known == failing_.end() ? original : known->second);
    };
    const bool buildsKernels = overrides_.stopAfter.empty() && bug_.target.can().buildsKernels && !original.isDeath() &&
                               original.stage() != kEagerStage;
    const bool batches = mayBatch && buildsKernels && targets_.size() == 1 && bug_.tries() == 1 &&
                         bug_.target.settings.device == CompileSettings().device;
    subject.width = batches ? kCandidatesInBatch : targets_.size();
    subject.whichStillFail = std::bind_front(batches ? &GraphReduction::inOneBatch : &GraphReduction::sideBySide, this);
    minimize(bug_.graph, subject);
  }

  std::vector<bool> sideBySide(const std::vector<Graph>& candidates) {
    for (size_t i = 0; i < candidates.size(); ++i) targets_[i]->startRun(candidates[i], overrides_);
    std::vector<bool> answers;
    answers.reserve(candidates.size());
    for (size_t i = 0; i < candidates.size(); ++i) answers.push_back(stillFails(*targets_[i], candidates[i]));
    return answers;
  }

  std::vector<bool> inOneBatch(const std::vector<Graph>& candidates) {
    std::vector<Pack> packs;
    packs.reserve(candidates.size());
    for (const Graph& candidate : candidates) packs.push_back({{candidate}});
    SupervisedTarget& target = *targets_.front();
    const auto answer = target.runBatch(packs);
    const auto* results = std::get_if<std::vector<PackResult>>(&answer);
    runs_ += results == nullptr ? 0 : static_cast<int>(packs.size());
    std::vector<bool> answers;
    answers.reserve(candidates.size());
    for (size_t i = 0; i < candidates.size(); ++i) {
      answers.push_back(results == nullptr ? stillFails(target, candidates[i])
                                           : showsTheBug(target, candidates[i], (*results)[i].outcomes.front()));
    }
    return answers;
  }

  bool stillFails(SupervisedTarget& target, const Graph& candidate) {
    for (int attempt = 0; attempt < bug_.tries(); ++attempt) {
      ++runs_;
      if (showsTheBug(target, candidate, target.run(candidate, overrides_))) return true;
    }
    return false;
  }

  bool showsTheBug(SupervisedTarget& target, const Graph& candidate, Outcome outcome) {
    patience_.countRun(bug_.graph.nodes.size());
    if (!isSameFailure(outcome, original_.outcome)) {
      noteOtherBug(target, candidate, std::move(outcome));
      return false;
    }
    if (outcome.verdict != original_.outcome.verdict || outcome.eagerRejects != original_.outcome.eagerRejects ||
        (outcome.isFaint() && !bug_.outcome.isFaint()) || !outcome.isAsPlainAs(original_.outcome) ||
        !hooks_.counts(candidate, outcome))
      return false;
    outcome.steps.clear();
    failing_[stableHash(printGraph(candidate))] = std::move(outcome);
    return true;
  }

  void noteOtherBug(SupervisedTarget& target, const Graph& candidate, Outcome outcome) {
    if (!outcome.isBug() || !otherKeys_.insert(failureKey(outcome)).second) return;
    // It may be the overrides' doing.
    if (!overrides_.stopAfter.empty()) outcome = target.run(candidate, {.forks = overrides_.forks});
    if (outcome.isBug() && !isSameFailure(outcome, original_.outcome)) hooks_.onOtherBug(candidate, outcome);
  }

  void gain(const Graph& simpler) {
    bug_.outcome = failing_.at(stableHash(printGraph(simpler)));
    bug_.graph = simpler;
    hooks_.onGain();
    isEnough_ = hooks_.isEnough();
  }

  Bug& bug_;
  const Bug original_;
  Patience& patience_;
  const ReductionHooks& hooks_;
  Extent extent_;
  bool isEnough_ = false;
  std::list<SupervisedTarget> helpers_;
  std::vector<SupervisedTarget*> targets_;
  RunOverrides overrides_;
  std::map<uint64_t, Outcome> failing_;
  std::set<std::string> otherKeys_;
  int runs_ = 0;
};

}  // namespace

int reduceGraph(SupervisedTarget& target, Bug& bug, size_t jobs, Patience& patience, const ReductionHooks& hooks,
                Extent extent) {
  return GraphReduction(target, bug, jobs, patience, hooks, extent).run();
}

}  // namespace tensift
