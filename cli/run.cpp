#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "support/text.h"
#include "triage/identify.h"

namespace tensift {

int runCommand(const Options& options) {
  SupervisedTarget target(chooseTargets(options, false).front());
  const Graph graph = loadGraph(options.operand, target);
  const Outcome outcome = target.run(graph);
  if (options.json) {
    const std::string signature = outcome.isBug() ? identify(target, graph, outcome) : "";
    printJson(findingJson(outcome, signature, target.spec()));
  } else {
    fmt::print("{}: {}\n", outcome.label(), outcome.message);
    const std::string arguments = "minimize " + shellQuote(options.operand) + targetArguments(options);
    if (outcome.isBug()) printNextSteps({{commandLine(arguments), ""}});
  }
  return outcome.isBug() ? kSawBug : kDone;
}

}  // namespace tensift
