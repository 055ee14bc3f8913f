#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "support/text.h"
#include "triage/triage.h"
#include "triage/workers.h"

namespace tensift {
namespace {

int printNoBug(const Options& options, const Outcome& outcome, const TargetSpec& target) {
  if (options.json) {
    printJson(findingJson(outcome, "", target));
  } else {
    fmt::print("{}: {}\nThere is no bug to minimize on {}.\n", outcome.label(), printable(outcome.message),
               target.name);
  }
  return kDone;
}

}  // namespace

int minimizeCommand(const Options& options) {
  Workers workers(options.jobs.value_or(0));
  SupervisedTarget& target = workers.of(chooseTargets(options, false).front()).target();
  const Graph graph = loadGraph(options.operand, target);
  const Outcome outcome = target.run(graph);
  if (!outcome.isBug()) return printNoBug(options, outcome, target.spec());

  Store store = openForWriting(Workdir(options.workdir));
  TriageProgress progress;
  progress.listener().onFailure(outcome);
  Triage triage(store, workers.executors(), progress.listener());
  const std::optional<Bug> bug = triage.finish({.target = target.spec(), .program = graph, .outcome = outcome});
  while (triage.advance()) {
  }
  progress.finish();
  if (!bug) {
    const Outcome unrepeatable{Verdict::Inconclusive, "a fresh worker did not repeat " + outcome.message};
    return printNoBug(options, unrepeatable, target.spec());
  }
  if (options.json) {
    printJson(bugJson(*bug, store.workdir()));
  } else {
    printBug(*bug, store.workdir());
  }
  return kDone;
}

}  // namespace tensift
