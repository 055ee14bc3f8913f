#include "triage/suspects.h"

#include <fmt/format.h>

#include <ranges>

#include "minimizer/graph/minimizer.h"
#include "store/causes.h"
#include "store/identity.h"
#include "triage/bisect.h"
#include "triage/ir_excerpt.h"
#include "triage/spectrum.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

using enum Intervention::Kind;

constexpr ptrdiff_t kTwinsOfScript = 4;
constexpr size_t kTwinsOfSlowTarget = 7;
constexpr size_t kTwinsOfFastTarget = 40;

// What the minimizer would try next. Of a minimal program, each of them passes.
std::vector<Program> simplerForms(Executor& executor, const Program& program) {
  std::vector<Program> forms;
  const Graph& graph = program.graph();
  const bool isRejected = executor.trace(graph, false).failure.has_value();
  Subject subject;
  subject.evaluate = [&](const Graph& candidate) -> std::optional<Values> {
    Trace trace = executor.trace(candidate, true);
    return trace.failure && !isRejected ? std::nullopt : std::optional(std::move(trace.values));
  };
  subject.stillFails = [&](const Graph& candidate) {
    forms.emplace_back(candidate);
    return false;
  };
  if (graph.nodes.size() <= kLongGraph) minimize(graph, subject);
  return forms;
}

std::vector<Program> twinsOf(Experiment& experiment) {
  const Program& program = experiment.finding.program;
  if (const std::vector<Program>& scripts = experiment.passingScripts; program.script() != nullptr)
    return {scripts.end() - std::min(kTwinsOfScript, std::ssize(scripts)), scripts.end()};
  const std::vector<Program> forms = simplerForms(experiment.executor, program);
  const size_t count =
      std::min(forms.size(), experiment.executor.spec().can().runsInPython ? kTwinsOfSlowTarget : kTwinsOfFastTarget);
  std::vector<Program> twins;
  twins.reserve(count + 1);
  for (size_t i = 0; i < count; ++i) twins.push_back(forms[i * forms.size() / count]);
  std::vector<std::string> operators;
  std::ranges::transform(program.graph().nodes, std::back_inserter(operators), operatorOf);
  if (!operators.empty()) twins.emplace_back(withStandIn(program.graph(), operators, "neg"));
  return twins;
}

std::optional<Intervention> cureOf(const Bisection& bisection) {
  constexpr std::string_view kOptions = "options=";
  if (!bisection.culprit.empty() && !bisection.cure.empty()) return Intervention{Skip, bisection.cure};
  if (!bisection.workaround.starts_with(kOptions)) return std::nullopt;
  return Intervention{Keyword, "options", bisection.workaround.substr(kOptions.size())};
}

// All at once, but for the one that is the bug's workaround.
Intervention idleRemedies(const Ladder& ladder, const Bisection& bisection) {
  std::string options;
  for (const auto& [change, stage] : ladder.remedies) {
    if (change.kind == Option && change.spelled() != bisection.workaround)
      options += fmt::format("{:?}: {}, ", change.name, change.value);
  }
  return {Keyword, "options", "{" + options + "}"};
}

// As little of the compiler as shows the failure, with an observer.
Interventions observing(Experiment& experiment, Intervention::Kind observer) {
  return cheapestInterventions(experiment) + Intervention{observer};
}

Spectrum spectrumOf(Experiment& experiment, const Ladder& ladder) {
  const Finding& finding = experiment.finding;
  const Interventions traced = observing(experiment, TraceLines);
  Spectrum spectrum;
  for (const Program& twin : twinsOf(experiment)) {
    const Outcome& outcome = experiment.run(experiment.trialOf(twin, traced)).outcome;
    if (outcome.reached.empty()) continue;
    if (outcome.verdict == Verdict::Ok) spectrum.passing.push_back(outcome.reached);
    if (isSameFailure(outcome, finding.outcome)) spectrum.alsoFailing.push_back(outcome.reached);
  }
  if (const std::optional<Intervention> cure = cureOf(finding.bisection))
    spectrum.cured = experiment.runWith(traced + *cure).outcome.reached;
  // What can be switched off to no avail is innocent.
  if (!ladder.remedies.empty()) {
    const Outcome& plain = experiment.runWith(traced + idleRemedies(ladder, finding.bisection)).outcome;
    if (isSameFailure(plain, finding.outcome) && !plain.reached.empty()) spectrum.alsoFailing.push_back(plain.reached);
  }
  // Last, since what a compiler does only once is in the first of these runs.
  spectrum.failing = experiment.runWith(traced).outcome.reached;
  // A process that dies tells nothing.
  if (finding.outcome.isDeath() && spectrum.failing.empty() && !ladder.stages.empty())
    spectrum.failing = experiment.runWith({ladder.stages.back().ending, {TraceLines}}).outcome.reached;
  if (finding.target.can().runsInPython) {
    spectrum.mentions =
        callPythonTool("sources.mentions",
                       {{"python", finding.target.python}, {"reached", spectrum.failing}, {"words", namesIn(finding)}});
  }
  return spectrum;
}

}  // namespace

void locate(Experiment& experiment) {
  Finding& finding = experiment.finding;
  const Ladder ladder = ladderOf(experiment);
  auto sources = ladder.sources.find(finding.bisection.stage);
  if (sources == ladder.sources.end()) sources = ladder.sources.find("");
  if (sources == ladder.sources.end() || isHang(finding)) return;
  finding.bisection.suspects = rankSuspects(finding, spectrumOf(experiment, ladder), sources->second);
  if (finding.program.script() != nullptr || finding.outcome.isDeath()) return;
  finding.bisection.excerpt = excerptOf(finding, experiment.runWith(observing(experiment, DumpIr)).outcome.ir);
}

void preferWhatDiffers(Finding& finding, const TargetSpec& fixed) {
  std::vector<SuspectedPlace>& suspects = finding.bisection.suspects;
  const std::string words = ", and it differs in " + fixed.release;
  for (SuspectedPlace& place : suspects) {
    const Json arguments{{"pythons", {finding.target.python, fixed.python}},
                         {"functions", Json::array({place.file + ":" + place.function})}};
    if (!place.evidence.ends_with(words) && !callPythonTool("sources.differing", arguments).empty())
      place.evidence += words;
  }
  std::ranges::stable_partition(suspects, [&](const SuspectedPlace& place) { return place.evidence.ends_with(words); });
}

}  // namespace tensift
