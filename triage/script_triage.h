#pragma once

#include "capture/capture.h"
#include "triage/triage.h"

namespace tensift {

struct ScriptFinding {
  Outcome outcome;
  // As stored, if it is a bug.
  std::optional<Bug> bug{};
  std::vector<std::string> notes{};
};

struct ScriptOrders {
  bool keepsWeights = false;
  // Zero leaves it to the size of the program.
  size_t jobs = 0;
  // For a script that a generator has written.
  std::optional<Provenance> provenance{};
};

// Runs the script, and takes what it shows through triage: as a graph if one fails alike, and else as it is. `store`
// is asked for only if there is a bug.
ScriptFinding triageScript(SupervisedTarget& target, const Script& script, const ScriptOrders& orders,
                           const std::function<Store&()>& store, const TriageListener& listener);

// Only the verdict.
ScriptFinding judgeScript(SupervisedTarget& target, const Script& script, const TriageListener& listener);

// Fills in the verdict of each release, and triages the script on the first that shows a bug. Gives that finding, if
// any.
ScriptFinding triageOnReleases(const TargetSpec& spec, const Script& script, const ScriptOrders& orders,
                               const std::function<Store&()>& store, const TriageListener& listener,
                               std::vector<Variant>& releases);

// Whether the error in a reporter's text is this one. Nothing if the text has none.
std::optional<bool> isReportedFailure(const Reading& reading, const Outcome& outcome);

}  // namespace tensift
