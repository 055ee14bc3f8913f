#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <ranges>

#include "graph/ir/ordinary.h"
#include "graph/text/text.h"
#include "reports/markdown/markdown.h"
#include "reports/privacy.h"
#include "reports/repro/repro.h"
#include "reports/template.h"
#include "support/text.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

constexpr size_t kOperatorsInTitle = 6;
constexpr size_t kFramesThatMatter = 6;
constexpr size_t kMessageLinesThatMatter = 12;

constexpr std::string_view kRequestForWords =
    "**In the reporter's own words:** _say here what you were doing, and why this matters to you._";
// As in the template.
constexpr std::string_view kAboveWords = "Describe the bug\n";
constexpr std::string_view kBelowWords = "> The rest of this text was written by a program";

// By Kind.
constexpr auto kSymptoms =
    std::to_array<std::string_view>({"wrong values", "wrong gradient", "wrong dtype", "wrong shape", "wrong aliasing",
                                     "wrong mutation of an input", "missing error", "wrong strides"});

// For a heading or a table, where a fence cannot protect it.
std::string asText(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\`*[]<>|&@#!").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' || c == '\r' ? ' ' : c;
  }
  return escaped;
}

std::string asCode(std::string text) {
  std::erase_if(text, [](char c) { return c == '`' || c == '\n' || c == '\r' || c == '|'; });
  return "`" + text + "`";
}

// What is special about a minimal graph's inputs: "a channels-last `out`". Empty if nothing is.
std::string triggerOf(const Graph& graph) {
  for (const Input& input : graph.inputs) {
    const auto isOut = [&](const Node& node) {
      const Arg* out = node.keyword("out");
      return out != nullptr && out->is<Ref>() && out->as<Ref>()->name == input.name;
    };
    const std::string noun = std::ranges::any_of(graph.nodes, isOut) ? "`out`" : "input";
    if (!input.shares.empty()) return "overlapping inputs";
    if (!input.strides) continue;
    if (std::ranges::count(*input.strides, 0) > 0) return "an expanded " + noun;
    const bool isChannelsLast =
        input.type.rank() >= 4 && (*input.strides)[1] == 1 && input.strides->back() == input.type.shape[1];
    return (isChannelsLast ? "a channels-last " : "a non-contiguous ") + noun;
  }
  return edgeCaseIn(graph);
}

std::string titleOf(const Bug& bug) {
  const Outcome& outcome = bug.outcome;
  const std::vector<std::string> operators = bug.program.operators();
  std::string symptom = outcome.failure ? asText(printable(outcome.failure->type))
                                        : std::string(kSymptoms[static_cast<size_t>(outcome.mismatch->kind)]);
  if (operators.empty()) return symptom;
  const std::string trigger = bug.reduced ? triggerOf(bug.program.graph()) : "";
  return fmt::format("{} for {}{}", symptom,
                     asCode(fmt::format("{}{}", fmt::join(operators | std::views::take(kOperatorsInTitle), " → "),
                                        operators.size() > kOperatorsInTitle ? " → ..." : "")),
                     trigger.empty() ? "" : " with " + trigger);
}

std::string expectationOf(const Outcome& outcome, std::string_view compiler) {
  if (outcome.mismatch && outcome.mismatch->contradictsSlope) return "the gradient passes `gradcheck`.";
  if (outcome.stage() == kEagerStage) {
    return outcome.failure ? "eager mode returns, or raises an ordinary error."
                           : "eager mode gives one result, whatever the layout of the operands.";
  }
  if (outcome.eagerRejects)
    return fmt::format("eager mode rejects this program with an error, and so should {}.", compiler);
  if (outcome.mismatch) return fmt::format("with {} this program gives what it gives in eager mode.", compiler);
  return fmt::format("this program runs in eager mode, so with {} it should run too, or be declined in the open.",
                     compiler);
}

// The innermost frames and the start of the message. Empty if the trace is no Python traceback.
std::string trimmed(const std::string& trace) {
  std::vector<std::string> lines;
  boost::split(lines, trace, [](char c) { return c == '\n'; });
  std::erase_if(lines, [](const std::string& line) { return line.find_first_not_of(" ^~") == std::string::npos; });
  const auto start = std::ranges::find(lines | std::views::reverse, "Traceback (most recent call last):").base();
  if (start == lines.begin()) return "";
  const auto message = std::find_if(start, lines.end(), [](const std::string& line) { return !line.starts_with(' '); });
  auto first = message;
  for (size_t frames = 0; first != start && frames < kFramesThatMatter;)
    frames += (--first)->starts_with("  File ") ? 1 : 0;
  const auto last = message + std::min<ptrdiff_t>(kMessageLinesThatMatter, lines.end() - message);
  return fmt::format("{}{}", first == start ? "" : "  ...\n", fmt::join(first, last, "\n"));
}

// Longer than any run of backticks in the text, so that an error message cannot end its own block.
std::string fenceFor(std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

// For prose and logs. Code stays as it is, or it would no longer run.
std::string forThePublic(const std::string& text) { return boost::trim_copy(withoutPrivatePaths(plainText(text))); }

Json textOrFalse(const std::string& text) { return text.empty() ? Json(false) : Json(text); }

Json evidenceOf(const Outcome& outcome) {
  if (!outcome.mismatch || !outcome.mismatch->evidence || outcome.mismatch->eagerAtFault) return false;
  const std::array<double, 3>& evidence = *outcome.mismatch->evidence;
  const double eager = evidence[0];
  const double compiled = evidence[1];
  const double inFloat64 = evidence[2];
  const auto errorOf = [&](double value) {
    const double error = isSameNumber(value, inFloat64) ? 0 : std::abs(value - inFloat64);
    return std::isnan(error) ? INFINITY : error;
  };
  const auto row = [&](double value) { return fmt::format("{:.9g} | {:.3g}", value, errorOf(value)); };
  return {{"eager", row(eager)},
          {"compiled", row(compiled)},
          {"reference", fmt::format("{:.9g}", inFloat64)},
          {"sides_with_eager", errorOf(eager) < errorOf(compiled)}};
}

Json rowsOf(const std::vector<Variant>& variants) {
  Json rows = Json::array();
  for (const Variant& variant : variants) rows.push_back({{"name", variant.name}, {"result", variant.result()}});
  return rows;
}

Json suspectsOf(const Bisection& bisection) {
  Json rows = Json::array();
  for (const auto& [file, function, line, evidence] : bisection.suspects)
    rows.push_back({{"place", asCode(fmt::format("{}:{}", file, line))},
                    {"function", asCode(function)},
                    {"evidence", asText(evidence)}});
  return rows;
}

Json environmentOf(const Bug& bug) {
  Environment environment = bug.environment;
  if (bug.target.can().runsInPython) environment["backend"] = bug.target.settings.backend;
  if (!bug.target.faults.empty()) environment["planted faults"] = fmt::to_string(fmt::join(bug.target.faults, ", "));
  for (auto& entry : environment) entry.second = asText(forThePublic(entry.second));
  return environment;
}

Json simulationOf(const Bug& bug) {
  constexpr size_t kMaxKernelBytes = 12'000;
  if (!bug.target.can().simulatesGpu || bug.outcome.stage() == kEagerStage) return false;
  const auto confirmed = bug.environment.find(std::string(kConfirmedOn));
  const std::string release = bug.target.release.empty() ? "" : " --torch " + bug.target.release;
  return {{"command", fmt::format("tensift {} --target {}{}",
                                  bug.program.script() != nullptr ? "triage repro.py" : "run program.graph",
                                  bug.target.name, release)},
          {"confirmed_on", confirmed == bug.environment.end() ? Json(false) : Json(asText(confirmed->second))},
          {"kernels", textOrFalse(abbreviate(forThePublic(bug.outcome.ir), kMaxKernelBytes))}};
}

}  // namespace

std::string markdownOfMap(const std::vector<MapRow>& map) {
  const auto listed = [](const std::vector<std::string>& changes) {
    return fmt::to_string(fmt::join(changes | std::views::transform(asCode), ", "));
  };
  std::string text = map.empty() ? "" : "| with other | it fails | it passes |\n|---|---|---|\n";
  for (const MapRow& row : map)
    text += fmt::format("| {} | {} | {} |\n", asText(row.respect), listed(row.failing), listed(row.passing));
  return text;
}

std::string fenced(std::string_view language, const std::string& text) {
  return fmt::format("{0}{1}\n{2}\n{0}\n", fenceFor(text), language, boost::trim_copy(text));
}

SplitReport splitReport(const std::string& report) {
  // An editor may have changed the ends of lines.
  const std::string text = boost::replace_all_copy(report, "\r\n", "\n");
  const size_t above = text.find(kAboveWords);
  const size_t below = text.find(kBelowWords, above);
  if (below == std::string::npos) return {"", text};
  const size_t start = above + kAboveWords.size();
  const std::string words = boost::trim_copy(text.substr(start, below - start));
  return {words == kRequestForWords ? "" : words, text.substr(0, start) + text.substr(below)};
}

std::string markdownReport(const Bug& stored, const std::string& ownWords) {
  const Bug bug = publicFormOf(stored);
  const Outcome& outcome = bug.outcome;
  const Bisection& bisection = bug.bisection;
  const PythonProgram repro = reproScript(bug);
  const std::string trace = outcome.failure ? forThePublic(outcome.failure->trace) : "";
  const std::string message = forThePublic(messageOf(outcome));
  const std::string collected = forThePublic(bug.collectedEnvironment);
  const std::string graph = bug.program.script() != nullptr ? "" : printGraph(bug.program.graph());
  const std::string_view compiler = bug.target.kind().title;
  const std::string stage = bisection.stage.empty() ? outcome.stage() : bisection.stage;
  constexpr size_t kMaxGraphBytes = 4000;
  return renderTemplate(
      "report.inja",
      {{"title", fmt::format("{}: {}", outcome.stage() == kEagerStage ? kEagerStage : compiler, titleOf(bug))},
       {"expected", expectationOf(outcome, compiler)},
       {"own_words", ownWords.empty() ? kRequestForWords : ownWords},
       {"message", message},
       {"fence", fenceFor(trace + repro.source + message + graph + collected + outcome.ir)},
       {"repro", repro.source},
       {"program_to_file", textOrFalse(programToFile(bug))},
       {"repro_was_run", bug.repro.fails.has_value()},
       {"repro_fails", bug.repro.fails.value_or(true)},
       {"simulation", simulationOf(bug)},
       {"is_fuzzed", bug.provenance.has_value()},
       {"is_private", bug.program.isPrivate()},
       {"is_script", bug.program.script() != nullptr},
       {"data_files", textOrFalse(fmt::to_string(fmt::join(repro.dataFiles | std::views::keys, ", ")))},
       {"error", textOrFalse(trimmed(trace))},
       {"trace", textOrFalse(trace)},
       {"evidence", evidenceOf(outcome)},
       {"faint", outcome.isFaint()},
       {"stage", stage.empty() ? Json(false) : Json(asCode(stage))},
       {"culprit", bisection.culprit.empty() ? Json(false) : Json(asCode(bisection.culprit))},
       {"workaround", textOrFalse(printable(bisection.spelledWorkaround()))},
       {"suspects", suspectsOf(bisection)},
       {"excerpt_title", textOrFalse(asText(bisection.excerpt.title))},
       {"excerpt", fenced(asText(bisection.excerpt.language), forThePublic(bisection.excerpt.text))},
       {"map", textOrFalse(markdownOfMap(bisection.map))},
       {"ablation", rowsOf(bisection.ablation)},
       {"releases", rowsOf(bisection.releases)},
       {"graph", textOrFalse(graph.size() <= kMaxGraphBytes ? graph : "")},
       {"environment", environmentOf(bug)},
       {"collected_environment", textOrFalse(collected)},
       {"ops_before", bug.opsBefore},
       {"ops_after", bug.program.operators().size()},
       {"reduced", bug.reduced},
       {"repeat_percent", std::lround(100 * bug.repeatRate)},
       {"id", bug.id}});
}

}  // namespace tensift
