#include "triage/script_reduction.h"

#include <cmath>
#include <list>

#include "capture/capture.h"
#include "minimizer/script_minimizer.h"
#include "support/cores.h"
#include "triage/bisect.h"

namespace tensift {
namespace {

constexpr double kTimesTheOriginal = 3;
constexpr int kSpareCpuSeconds = 2;
// A further worker takes ten seconds to start.
constexpr std::chrono::seconds kWorthMoreWorkers(20);

ScriptSubject editsBy(SupervisedTarget& target) {
  ScriptSubject subject;
  subject.passes = target.callPython("services.edit_passes");
  subject.countEdits = [&target](const std::string& source, const std::string& pass) -> size_t {
    return target.callPython("script_edits.count", {{"source", source}, {"name", pass}});
  };
  subject.edit = [&target](const std::string& source, const std::string& pass, size_t first, size_t last) {
    const Json edited =
        target.callPython("script_edits.apply", {{"source", source}, {"name", pass}, {"first", first}, {"last", last}});
    return edited.is_null() ? std::nullopt : std::optional<std::string>(edited);
  };
  return subject;
}

class ScriptReduction {
 public:
  ScriptReduction(SupervisedTarget& target, Bug& bug, size_t jobs, const std::function<void()>& onGain)
      : bug_(bug), original_(bug), jobs_(jobs), onGain_(onGain), targets_{&target} {}

  int run() {
    reduceWith(cheapestProbe(*targets_.front(), bug_));
    if (!probe_.changesCompiler()) return runs_;
    // What gets reported must fail with the whole compiler.
    probe_ = {};
    shortcuts_.cpuSeconds = 0;
    const std::string source = bug_.script->source;
    if (whichStillFail({source}).front()) {
      gain(source);
    } else {
      bug_ = original_;
      onGain_();
      reduceWith({});
    }
    return runs_;
  }

 private:
  void reduceWith(const Probe& probe) {
    SupervisedTarget& first = *targets_.front();
    probe_ = probe;
    shortcuts_ = {original_.outcome};
    // With a line less, a loop may never end.
    if (original_.outcome.verdict != Verdict::Timeout) {
      const double seconds = runScript(first, *bug_.script, probe_, GraphsWanted::None, shortcuts_).cpuSeconds;
      shortcuts_.cpuSeconds = static_cast<int>(std::ceil(kTimesTheOriginal * seconds)) + kSpareCpuSeconds;
    }
    ScriptSubject subject = editsBy(first);
    subject.whichStillFail = std::bind_front(&ScriptReduction::whichStillFail, this);
    subject.onGain = std::bind_front(&ScriptReduction::gain, this);
    subject.width = [&] {
      const bool isLong = std::chrono::steady_clock::now() - start_ > kWorthMoreWorkers;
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
    for (size_t i = 0; i < sources.size(); ++i) startScript(*targets_[i], withSource(sources[i]), probe_, shortcuts_);
    std::vector<bool> answers;
    answers.reserve(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) answers.push_back(stillFails(*targets_[i], sources[i]));
    return answers;
  }

  bool stillFails(SupervisedTarget& target, const std::string& source) {
    const Outcome& original = original_.outcome;
    for (int attempt = 0; attempt < bug_.tries(); ++attempt) {
      ++runs_;
      Capture capture = runScript(target, withSource(source), probe_, GraphsWanted::None, shortcuts_);
      const Outcome& outcome = capture.outcome;
      if (!isSameFailure(outcome, original) || outcome.eagerRejects != original.eagerRejects) continue;
      if (!outcome.isAsPlainAs(original)) continue;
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
    onGain_();
  }

  Bug& bug_;
  const Bug original_;
  size_t jobs_;
  const std::function<void()>& onGain_;
  std::list<SupervisedTarget> helpers_;
  std::vector<SupervisedTarget*> targets_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Probe probe_;
  Shortcuts shortcuts_;
  std::map<std::string, Capture> failing_;
  int runs_ = 0;
};

}  // namespace

int reduceScript(SupervisedTarget& target, Bug& bug, size_t jobs, const std::function<void()>& onGain) {
  return ScriptReduction(target, bug, jobs, onGain).run();
}

}  // namespace tensift
