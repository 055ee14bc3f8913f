#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "support/text.h"
#include "triage/triage.h"

namespace tensift {
namespace {

int printNoBug(const Options& options, const Outcome& outcome, const TargetSpec& target) {
  if (options.json) {
    printJson(findingJson(outcome, "", target));
  } else {
    fmt::print("{}: {}\nThere is no bug to minimize on {}.\n", outcome.label(), outcome.message, target.name);
  }
  return kDone;
}

std::optional<Bug> minimizeShowingProgress(Store& store, SupervisedTarget& target, const Graph& graph,
                                           const Outcome& outcome) {
  StatusLine status;
  status.announce(fmt::format("{}: {}", outcome.label(), outcome.message));
  Triage triage(store, target, {.onActivity = [&](const std::string& activity) { status.show({activity}); }});
  return triage.minimizeAndStore(graph, outcome);
}

}  // namespace

int minimizeCommand(const Options& options) {
  SupervisedTarget target(chooseTargets(options, false).front());
  const Graph graph = loadGraph(options.operand, target);
  const Outcome outcome = target.run(graph);
  if (!outcome.isBug()) return printNoBug(options, outcome, target.spec());

  Store store{Workdir(options.workdir)};
  std::optional<Bug> bug = minimizeShowingProgress(store, target, graph, outcome);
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
