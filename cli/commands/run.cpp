#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "support/text.h"
#include "triage/triage.h"
#include "triage/workers.h"

namespace tensift {

int runCommand(const Options& options) {
  WorkerExecutor executor(chooseTargets(options, false).front(), 1);
  SupervisedTarget& target = executor.target();
  const Graph graph = loadGraph(options.operand, target);
  const Outcome outcome = target.run(graph, {.dumpsIr = options.dumpsIr});
  if (options.json) {
    const Finding finding{.target = target.spec(), .program = graph, .outcome = outcome};
    Document json = findingJson(outcome, outcome.isBug() ? identify(executor, finding) : "", target.spec());
    json.update(rankingJson(finding));
    if (options.dumpsIr) json["ir"] = outcome.ir;
    printJson(json);
  } else {
    fmt::print("{}{}: {}\n", options.dumpsIr ? outcome.ir : "", outcome.label(), printable(outcome.message));
    const std::string arguments = "minimize " + shellQuote(options.operand) + targetArguments(options);
    if (outcome.isBug()) printNextSteps({{commandLine(arguments), ""}});
  }
  return outcome.isBug() ? kSawBug : kDone;
}

}  // namespace tensift
