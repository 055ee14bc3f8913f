#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "support/text.h"
#include "triage/triage.h"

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
  SupervisedTarget target(chooseTargets(options, false).front());
  const Graph graph = loadGraph(options.operand, target);
  const Outcome outcome = target.run(graph);
  if (!outcome.isBug()) return printNoBug(options, outcome, target.spec());

  Store store = openForWriting(Workdir(options.workdir));
  TriageProgress progress;
  progress.listener().onFailure(outcome);
  std::optional<Bug> bug =
      Triage(store, target, progress.listener(), {options.jobs.value_or(0)}).minimizeAndStore(graph, outcome);
  progress.finish();
  if (!bug) {
    const Outcome unrepeatable{Verdict::Inconclusive, "a fresh worker did not repeat " + outcome.message};
    return printNoBug(options, unrepeatable, target.spec());
  }
  // The store may have kept a smaller graph of the same bug, which came from another program.
  bug->opsBefore = std::ssize(graph.nodes);
  if (options.json) {
    printJson(bugJson(*bug, store.workdir()));
  } else {
    printBug(*bug, store.workdir());
  }
  return kDone;
}

}  // namespace tensift
