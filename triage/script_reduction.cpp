#include "triage/script_reduction.h"

#include <cmath>
#include <list>

#include "capture/capture.h"
#include "minimizer/script/minimizer.h"
#include "support/cores.h"
#include "triage/bisect.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kTimesTheOriginal = 3;
constexpr int kSpareCpuSeconds = 2;
// A further worker takes ten seconds to start.
constexpr std::chrono::seconds kWorthMoreWorkers(20);

ScriptSubject scriptEdits() {
  ScriptSubject subject;
  subject.passes = callPythonTool("reduce.edits.passes");
  subject.countEdits = [](const std::string& source, const std::string& pass) -> size_t {
    return callPythonTool("reduce.edits.count", {{"source", source}, {"name", pass}});
  };
  subject.edit = [](const std::string& source, const std::string& pass, size_t first, size_t last) {
    const Json edited =
        callPythonTool("reduce.edits.apply", {{"source", source}, {"name", pass}, {"first", first}, {"last", last}});
    return edited.is_null() ? std::nullopt : std::optional<std::string>(edited);
  };
  return subject;
}

class ScriptReduction {
 public:
  ScriptReduction(SupervisedTarget& target, Bug& bug, size_t jobs, Patience& patience,
                  const std::function<void()>& onGain)
      : bug_(bug), original_(bug), jobs_(jobs), patience_(patience), onGain_(onGain), targets_{&target} {}

  int run() {
    reduceWith(cheapestOverrides(*targets_.front(), bug_));
    if (!overrides_.changesCompiler()) return runs_;
    // What gets reported must fail with the whole compiler.
    overrides_ = {};
    trial_.cpuSeconds = 0;
    const std::string source = bug_.script->source;
    if (whichStillFail({source}).front()) {
      gain(source);
    } else {
      bug_ = original_;
      onGain_();
      patience_.renew();
      reduceWith({});
    }
    return runs_;
  }

 private:
  void reduceWith(const RunOverrides& overrides) {
    SupervisedTarget& first = *targets_.front();
    overrides_ = overrides;
    trial_ = {original_.outcome};
    const RunOverrides lesser{.keywords = R"({"backend": "aot_eager"})"};
    const bool needsMore = overrides.keywords.empty() && original_.outcome.mismatch &&
                           !isSameFailure(runBug(first, bug_, lesser), original_.outcome);
    mustPass_ = needsMore ? std::optional(lesser) : std::nullopt;
    // A run stops at the bug, and the rest must not break: the repro has to pass once the bug is fixed.
    trial_.countsErrors = !original_.outcome.eagerRejects && original_.outcome.verdict != Verdict::Timeout &&
                          original_.outcome.stage() != kEagerStage;
    // With a line less, a loop may never end.
    if (original_.outcome.verdict != Verdict::Timeout) {
      const Capture capture = runScript(first, *bug_.script, overrides_, GraphsWanted::None, trial_);
      errors_ = capture.errorsInEager;
      trial_.cpuSeconds = static_cast<int>(std::ceil(kTimesTheOriginal * capture.cpuSeconds)) + kSpareCpuSeconds;
    }
    ScriptSubject subject = scriptEdits();
    subject.whichStillFail = [&](const std::vector<std::string>& sources) {
      return patience_.hasRunOut() ? std::vector<bool>(sources.size()) : whichStillFail(sources);
    };
    subject.onGain = std::bind_front(&ScriptReduction::gain, this);
    subject.width = [&] {
      const bool isLong = Clock::now() - start_ > kWorthMoreWorkers;
      return jobs_ > 0 ? jobs_ : isLong ? std::min(usableCores(), kMaxUsefulJobs) : 1;
    };
    minimizeScript(original_.script->source, subject);
  }

  Script withSource(const std::string& source) const {
    Script script = *original_.script;
    script.source = source;
    return script;
  }

  std::vector<bool> whichStillFail(const std::vector<std::string>& sources) {
    while (targets_.size() < sources.size()) targets_.push_back(&helpers_.emplace_back(targets_.front()->spec()));
    for (size_t i = 0; i < sources.size(); ++i) startScript(*targets_[i], withSource(sources[i]), overrides_, trial_);
    std::vector<bool> answers;
    answers.reserve(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) answers.push_back(stillFails(*targets_[i], sources[i]));
    return answers;
  }

  bool stillFails(SupervisedTarget& target, const std::string& source) {
    const Outcome& original = original_.outcome;
    for (int attempt = 0; attempt < bug_.tries(); ++attempt) {
      ++runs_;
      patience_.countRun(bug_.size().second);
      Capture capture = runScript(target, withSource(source), overrides_, GraphsWanted::None, trial_);
      const Outcome& outcome = capture.outcome;
      if (!isSameFailure(outcome, original) || outcome.eagerRejects != original.eagerRejects) continue;
      if (!outcome.isAsPlainAs(original)) continue;
      if (capture.errorsInEager > errors_) return false;
      if (mustPass_ && runScript(target, withSource(source), *mustPass_, GraphsWanted::None, trial_).outcome.isBug())
        return false;
      capture.outcome.steps.clear();
      failing_[source] = std::move(capture);
      return true;
    }
    return false;
  }

  void gain(const std::string& source) {
    bug_.script = withSource(source);
    bug_.outcome = failing_.at(source).outcome;
    bug_.scriptOperators = failing_.at(source).operators;
    errors_ = failing_.at(source).errorsInEager;
    onGain_();
  }

  Bug& bug_;
  const Bug original_;
  size_t jobs_;
  Patience& patience_;
  const std::function<void()>& onGain_;
  std::list<SupervisedTarget> helpers_;
  std::vector<SupervisedTarget*> targets_;
  const Clock::time_point start_ = Clock::now();
  RunOverrides overrides_;
  // One wrong result looks like another, so a candidate that fails at an earlier stage than the original is another
  // bug.
  std::optional<RunOverrides> mustPass_;
  Trial trial_;
  std::map<std::string, Capture> failing_;
  int errors_ = 0;
  int runs_ = 0;
};

}  // namespace

int reduceScript(SupervisedTarget& target, Bug& bug, size_t jobs, Patience& patience,
                 const std::function<void()>& onGain) {
  return ScriptReduction(target, bug, jobs, patience, onGain).run();
}

}  // namespace tensift
