#include <fmt/ranges.h>

#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <ranges>

#include "graph/text.h"
#include "reports/reports.h"
#include "reports/template.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kOperatorsInTitle = 6;

std::string titleOf(const Bug& bug) {
  const Outcome& outcome = bug.outcome;
  const auto ops = bug.graph.nodes | std::views::transform(&Node::op) | std::views::take(kOperatorsInTitle);
  return fmt::format("{} for `{}{}`", outcome.failure ? outcome.failure->type : outcome.label(), fmt::join(ops, " → "),
                     bug.graph.nodes.size() > kOperatorsInTitle ? " → ..." : "");
}

std::string leadOf(const Bug& bug, std::string_view compiler) {
  const Outcome& outcome = bug.outcome;
  if (outcome.stage() == kEagerStage) {
    return fmt::format("PyTorch {} this program in eager mode.",
                       outcome.failure ? "fails on" : "gives a wrong result for");
  }
  if (outcome.eagerRejects) return fmt::format("Eager rejects this program with an error, and {} does not.", compiler);
  if (outcome.verdict == Verdict::Mismatch)
    return fmt::format("With {} this program gives another result than in eager mode.", compiler);
  return fmt::format("This program runs in eager mode, and {} with {}.",
                     outcome.verdict == Verdict::Timeout ? "hangs" : "fails", compiler);
}

// Longer than any run of backticks in the text, so that an error message cannot end its own block.
std::string fenceFor(std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

}  // namespace

std::string markdownReport(const Bug& bug) {
  const Outcome& outcome = bug.outcome;
  const PythonProgram repro = reproScript(bug);
  const std::string trace = outcome.failure ? boost::trim_copy(outcome.failure->trace) : "";
  const std::string_view compiler = bug.target.isTorch() ? "torch.compile" : "tensift's own compiler";
  const auto textOrFalse = [](const std::string& text) { return text.empty() ? Json(false) : Json(text); };
  Environment environment = bug.environment;
  if (bug.target.isTorch()) environment["backend"] = bug.target.settings.backend;
  if (!bug.target.faults.empty()) environment["planted faults"] = fmt::to_string(fmt::join(bug.target.faults, ", "));
  const bool isNumeric =
      outcome.mismatch && (outcome.mismatch->kind == Kind::Value || outcome.mismatch->kind == Kind::Gradient);
  return renderTemplate(
      "report.inja",
      {{"title", fmt::format("{}: {}", outcome.stage() == kEagerStage ? kEagerStage : compiler, titleOf(bug))},
       {"lead", leadOf(bug, compiler)},
       {"message", outcome.message},
       {"fence", fenceFor(trace + repro.source + outcome.message)},
       {"repro", repro.source},
       {"data_files", textOrFalse(fmt::to_string(fmt::join(repro.dataFiles | std::views::keys, ", ")))},
       {"trace", textOrFalse(trace)},
       {"judged_numerically", isNumeric},
       {"faint", outcome.isFaint()},
       {"graph", printGraph(bug.graph)},
       {"environment", environment},
       {"stage", textOrFalse(outcome.stage())},
       {"ops_before", bug.opsBefore},
       {"ops_after", bug.graph.nodes.size()},
       {"reduced", bug.reduced},
       {"repeat_percent", std::lround(100 * bug.repeatRate)},
       {"id", bug.id()}});
}

}  // namespace tensift
