#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "support/text.h"
#include "triage/identify.h"

namespace tensift {

int runCommand(const Options& options) {
  SupervisedTarget target(chooseTargets(options, false).front());
  const Graph graph = loadGraph(options.operand, target);
  const Outcome outcome = target.run(graph, {.dumpsIr = options.dumpsIr});
  if (options.json) {
    const std::string signature =
        outcome.isBug() ? identify(target, {.target = target.spec(), .graph = graph, .outcome = outcome}) : "";
    Document json = findingJson(outcome, signature, target.spec());
    json.update(rankingJson({.target = target.spec(), .graph = graph, .outcome = outcome}));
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
