#include "cli/commands/fuzz_from.h"

#include <fmt/ranges.h>

#include "capture/capture.h"
#include "cli/choose.h"
#include "graph/ir/edit.h"
#include "support/error.h"
#include "support/text.h"

namespace tensift {

Model captureModel(const Options& options) {
  Options forScript = options;
  forScript.operand = options.from;
  // The script takes its own way, whatever its parts are then run on.
  forScript.target = forScript.backend = forScript.baseline = "";
  forScript.focus.clear();
  SupervisedTarget target(chooseScriptTarget(forScript));
  const Reading reading = readScript(target, options.from, options.scriptArguments);
  fmt::print(stderr, "Running {} to see what it compiles.\n", options.from);
  const Capture capture = runScript(target, reading.script, {}, GraphsWanted::OfAllCalls);
  Model model;
  for (auto [graph, source] : capture.calls) {
    const std::string prefix = fmt::format("c{}", model.graphs.size());
    prefixNames(graph, prefix);
    for (const auto& [name, place] : source) model.source[prefix + name] = place;
    model.graphs.push_back(std::move(graph));
  }
  if (model.graphs.empty()) {
    throw InputError(fmt::format("--from {}: it compiles or exports no operator that a graph can hold; {}: {}",
                                 options.from, capture.outcome.label(), printable(capture.outcome.message)));
  }
  if (capture.outcome.isBug()) {
    fmt::print(stderr, "As it is, it shows a {} already; 'tensift triage' explains that.\n", capture.outcome.label());
  }
  return model;
}

std::string statementOn(const Options& options, const CampaignPlan& plan, const Progress& progress,
                        const std::vector<Bug>& bugs) {
  size_t operators = 0;
  for (const Graph& graph : plan.model->graphs) operators += graph.nodes.size();
  uint64_t programs = 0;
  uint64_t agreed = 0;
  uint64_t failed = 0;
  uint64_t alsoInBaseline = 0;
  for (const TargetProgress& target : progress.targets) {
    programs += target.executions();
    agreed += target.verdicts[static_cast<size_t>(Verdict::Ok)];
    for (const Verdict verdict : {Verdict::Crash, Verdict::Mismatch, Verdict::Timeout})
      failed += target.verdicts[static_cast<size_t>(verdict)];
    alsoInBaseline += target.alsoInBaseline;
  }
  std::string text = fmt::format(
      "Tried {} of the {} that {} runs, at other sizes, values and options. {} agreed with eager, {} failed, and {} "
      "could not be judged.\n",
      countOf(programs, "part"), countOf(operators, "operator"), options.from, agreed, failed,
      programs - agreed - failed);
  std::string broken;
  for (const Bug& bug : bugs) {
    const std::vector<std::string> lines = bug.sourceLines();
    const std::set<std::string> distinct(lines.begin(), lines.end());
    if (!lines.empty())
      broken += fmt::format("  {}  {} at {}\n", bug.id, bug.outcome.label(), fmt::join(distinct, ", "));
  }
  const std::string since = plan.baseline ? fmt::format(" that works on {}", options.baseline) : "";
  if (!broken.empty()) return fmt::format("{}What broke{}:\n{}", text, since, plainText(broken));
  if (failed > alsoInBaseline)
    return text + "None of the failures is a stored bug yet; a longer campaign goes on with them.\n";
  return text + (agreed == 0 ? "That is too little to say anything.\n" : fmt::format("Nothing{} broke.\n", since));
}

}  // namespace tensift
