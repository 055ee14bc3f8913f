#include "triage/bisect.h"

#include <fmt/format.h>

#include "capture/capture.h"
#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "triage/suspects.h"
#include "triage/workers.h"

namespace tensift {
namespace {

void bisectAndPrint(const Options& options, Executor& executor, Finding& bug,
                    const std::function<Document()>& conclude) {
  if (!options.versions.empty() && !bug.target.can().runsInPython)
    throw InputError(fmt::format("--versions is for the {} target, not {}", pythonTarget(), bug.target.name));
  TriageProgress progress;
  progress.show("bisecting");
  const Bisection known = bug.bisection;
  Experiment experiment(executor, bug);
  bug.bisection = bug.outcome.isBug() ? bisect(experiment) : Bisection{};
  if (bug.outcome.isBug()) locate(experiment);
  std::tie(bug.bisection.releases, bug.bisection.map) = std::tie(known.releases, known.map);
  if (!options.versions.empty()) progress.tryReleases(bug, options.versions);
  progress.finish();
  Document json = conclude();
  if (options.json) {
    json.update(rankingJson(bug));
    json.update(bisectionJson(bug.bisection));
    return printJson(json);
  }
  fmt::print("{}: {}\n", bug.outcome.label(), printable(bug.outcome.message));
  if (!bug.outcome.isBug()) fmt::print("There is no bug to bisect with {}.\n", bug.target.options());
  printBisection(bug.bisection, true);
}

void bisectFile(const Options& options) {
  const bool isGraph = isGraphFile(options.operand);
  Options chosen = options;
  if (!options.versions.empty() && options.target.empty()) chosen.target = pythonTarget();
  WorkerExecutor executor(isGraph ? chooseTargets(chosen, false).front() : chooseScriptTarget(options), 1);
  SupervisedTarget& target = executor.target();
  Finding bug{.target = target.spec()};
  if (isGraph) {
    bug.program = loadGraph(options.operand, target);
    bug.outcome = target.run(bug.program.graph());
  } else {
    Script script = readScript(target, options.operand, options.scriptArguments).script;
    const Capture capture = runScript(target, script);
    script.operators = capture.operators;
    bug.program = script;
    bug.outcome = capture.outcome;
  }
  const std::string signature = bug.outcome.isBug() && options.json ? identify(executor, bug) : "";
  bisectAndPrint(options, executor, bug, [&] { return findingJson(bug.outcome, signature, bug.target); });
}

void bisectStored(const Options& options) {
  const Workdir workdir(options.workdir);
  if (!hasStore(workdir)) {
    throw InputError(fmt::format("'{}' is no file, and {} holds no bugs", options.operand, workdir.root().string()));
  }
  Store store = openForWriting(workdir);
  const Bug stored = store.findById(options.operand);
  Bug bug = stored;
  bug.target = chooseTargetOf(stored, options);
  WorkerExecutor executor(bug.target, 1);
  bug.environment = executor.environment();
  const Outcome outcome = executor.runOne({bug.program}).outcome;
  const bool isAsStored = bug.target.options() == stored.target.options() &&
                          (isSameFailure(outcome, stored.outcome) || stored.repeatRate < 1);
  if (!isAsStored) {
    bug.outcome = outcome;
    bug.bisection = {};
  }
  bisectAndPrint(options, executor, bug, [&] {
    if (!isAsStored)
      return findingJson(outcome, isSameFailure(outcome, stored.outcome) ? bug.signature : "", bug.target);
    return bugJson(saveBisection(store, bug), workdir);
  });
}

}  // namespace

int bisectCommand(const Options& options) {
  isBugId(options.operand) ? bisectStored(options) : bisectFile(options);
  return kDone;
}

}  // namespace tensift
