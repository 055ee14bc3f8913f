#include "triage/repro_check.h"

#include <fmt/format.h>

#include <set>

#include "capture/capture.h"
#include "reports/reports.h"

namespace tensift {
namespace {

bool showsTheBug(const FreshRun& run, const Outcome& outcome) {
  if (!run.status || *run.status == 0) return false;
  if (outcome.isDeath()) return *run.status < 0 || outcome.failure->type.starts_with("exit");
  return run.output.find(outcome.failure ? outcome.failure->type : "AssertionError") != std::string::npos;
}

bool fails(SupervisedTarget& target, const Bug& bug) {
  for (int attempt = 0; attempt < (bug.outcome.isDeath() ? kTriesOfAFlakyBug : bug.tries()); ++attempt) {
    if (showsTheBug(runFresh(target, reproScript(bug), bug.script.value_or(Script{})), bug.outcome)) return true;
  }
  return false;
}

// The rows of CHECKS in capture/script_repro.py that may show it. A crash needs none.
std::vector<std::string> checksFor(const Outcome& outcome) {
  if (outcome.eagerRejects) return {std::string(nameOf(Kind::SwallowedError))};
  if (!outcome.mismatch) return {""};
  const Kind kind = outcome.mismatch->kind;
  const std::string name(nameOf(kind));
  if (kind == Kind::Value) return {name, "plain"};
  if (kind == Kind::Mutation) return {name, "state"};
  return {name};
}

Repro chooseForScript(SupervisedTarget& target, Bug bug) {
  const std::vector<int> position = runScript(target, *bug.script).position;
  const auto& mismatch = bug.outcome.mismatch;
  const std::string tolerances =
      mismatch && mismatch->atol > 0 ? fmt::format(", rtol={:g}, atol={:.3g}", mismatch->rtol, mismatch->atol) : "";
  const auto write = [&](const std::string& check) -> std::string {
    return target.callPython("script_repro.repro", {{"source", bug.script->source},
                                                    {"position", position},
                                                    {"kind", check},
                                                    {"origin", bug.script->origin},
                                                    {"arguments", bug.script->arguments},
                                                    {"tolerances", tolerances},
                                                    {"backend", target.spec().settings.backend}});
  };
  for (const std::string& check : checksFor(bug.outcome)) {
    bug.repro.source = write(check);
    if (bug.outcome.verdict == Verdict::Timeout) return bug.repro;
    if (!fails(target, bug)) continue;
    // A check calls the function twice, so it may fail on one that keeps state, with no compiler at all.
    const bool isSound =
        bug.outcome.stage() == kEagerStage || runFresh(target, reproScript(bug), *bug.script, false).status == 0;
    if (isSound) return {.source = bug.repro.source, .fails = true};
  }
  return {.source = write(""), .fails = false};
}

}  // namespace

Repro chooseRepro(SupervisedTarget& target, const Bug& bug) {
  if (bug.script) return chooseForScript(target, bug);
  // The repro for builtin calls tensift, and that of a hang would wait for minutes.
  if (!bug.target.isTorch() || bug.outcome.verdict == Verdict::Timeout) return {};
  Bug trial = bug;
  const bool isRejected = target.trace(bug.graph, false).failure.has_value();
  std::set<std::string> tried;
  for (const auto& [drawsInputs, isFlat] : {std::pair{true, true}, {false, true}, {false, false}}) {
    trial.repro = {.drawsInputs = drawsInputs, .isFlat = isFlat, .allowsRejection = isRejected, .fails = true};
    if (tried.insert(reproScript(trial).source).second && fails(target, trial)) return trial.repro;
  }
  return {.fails = false};
}

}  // namespace tensift
