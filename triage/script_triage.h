#pragma once

#include "triage/triage.h"
#include "triage/workers.h"

namespace tensift {

// Offers each graph of a failing call that fails alike, until one is taken. If none is, it gives the reason.
std::optional<std::string> offerGraphs(Workers& workers, TargetSpec spec, const Capture& capture,
                                       const TriageListener& listener, const std::function<bool(Finding)>& takes);

// Runs a script, and turns a bug that it shows into findings.
class ScriptJudge {
 public:
  ScriptJudge(Workers& workers, TargetSpec target, Script script, bool keepsWeights, const TriageListener& listener);

  const Outcome& outcome() const { return capture_.outcome; }
  // For a bug: offers each graph that fails alike, and then the script, until one is taken. Gives whether any was.
  bool offer(const std::function<bool(Finding)>& takes);
  Finding asScript() const;

  std::vector<std::string> notes;

 private:
  TargetSpec targetOfCall() const;
  Finding inSandbox();

  Workers& workers_;
  TargetSpec target_;
  Script script_;
  const TriageListener& listener_;
  Capture capture_;
};

struct ScriptFinding {
  Outcome outcome;
  // As stored, if it is a bug.
  std::optional<Bug> bug{};
  std::vector<std::string> notes{};
};

// What a command triages scripts with.
struct ScriptTriage {
  Workers& workers;
  // Called only if there is a bug.
  std::function<Store&()> store;
  TriageListener listener;
  bool keepsWeights = false;

  ScriptFinding judge(const TargetSpec& target, const Script& script) const;
  ScriptFinding run(const TargetSpec& target, const Script& script) const;
  // Fills in the verdict of each release, and triages the script on the first that shows a bug. Gives that finding.
  ScriptFinding runOnReleases(const TargetSpec& target, const Script& script, std::vector<Variant>& releases) const;
};

// Whether the error in a reporter's text is this one. Nothing if the text has none.
std::optional<bool> isReportedFailure(const Reading& reading, const Outcome& outcome);

}  // namespace tensift
