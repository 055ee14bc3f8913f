#include "triage/script_reduction.h"

#include "capture/capture.h"
#include "minimizer/script_minimizer.h"
#include "triage/bisect.h"

namespace tensift {
namespace {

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

}  // namespace

int reduceScript(SupervisedTarget& target, Bug& bug, const std::function<void()>& onGain) {
  const Bug original = bug;
  Probe probe = cheapestProbe(target, bug);
  int runs = 0;
  ScriptSubject subject = editsBy(target);
  subject.stillFails = [&](const std::string& source) {
    Script candidate = *bug.script;
    candidate.source = source;
    for (int attempt = 0; attempt < bug.tries(); ++attempt) {
      ++runs;
      Capture capture = runScript(target, candidate, probe);
      const Outcome& outcome = capture.outcome;
      if (!isSameFailure(outcome, original.outcome) || outcome.eagerRejects != original.outcome.eagerRejects) continue;
      if (outcome.isFaint() && !bug.outcome.isFaint()) continue;
      capture.outcome.steps.clear();
      bug.script = candidate;
      bug.outcome = outcome;
      bug.scriptOperators = capture.operators;
      onGain();
      return true;
    }
    return false;
  };
  minimizeScript(original.script->source, subject);
  // What gets reported must fail with the whole compiler.
  if (!std::exchange(probe, {}).depth.empty() && !subject.stillFails(std::string(bug.script->source))) {
    bug = original;
    onGain();
    minimizeScript(original.script->source, subject);
  }
  return runs;
}

}  // namespace tensift
