#include "triage/script_triage.h"

#include <fmt/format.h>

#include "support/error.h"
#include "targets/target_kind.h"
#include "triage/bisect.h"
#include "triage/retest.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

constexpr double kLeastSecondsForAStage = 120;

std::string whyNoGraph(const Capture& script, const Outcome& asGraph) {
  if (!script.gap.empty()) return script.gap;
  if (asGraph.isBug() || (asGraph.verdict != Verdict::Ok && !script.outcome.eagerRejects))
    return fmt::format("as a graph they give {}: {}", asGraph.label(), asGraph.message);
  return "as a graph they show no bug, so it needs the script's Python, settings, threads or caches";
}

}  // namespace

ScriptJudge::ScriptJudge(Workers& workers, TargetSpec target, Script script, bool keepsWeights,
                         const TriageListener& listener)
    : workers_(workers), target_(std::move(target)), script_(std::move(script)), listener_(listener) {
  const auto run = [&] {
    return runScript(workers.of(target_).target(), script_, {},
                     keepsWeights ? GraphsWanted::WithWeights : GraphsWanted::WithoutWeights);
  };
  listener.onActivity("running the script");
  capture_ = run();
  notes = capture_.notes;
  // Dropout would otherwise excuse all that lies behind it.
  if (capture_.outcome.verdict != Verdict::Inconclusive || !capture_.drawsRandomNumbers) return;
  listener.onActivity("running the script with eager's random numbers");
  script_.source = callPythonTool("reduce.repro.sharing_random_numbers", {{"source", script_.source}});
  capture_ = run();
  notes.emplace_back(
      "the function draws random numbers, so it was compared with fallback_random=True, which gives both sides the "
      "same ones");
}

// A script that exports names that target as its backend.
TargetSpec ScriptJudge::targetOfCall() const {
  TargetSpec spec = target_;
  if (spec.can().isDeployed) spec.name = torchKind().name;
  if (TargetSpec{capture_.settings.backend}.can().isDeployed) spec.name = capture_.settings.backend;
  return spec;
}

Finding ScriptJudge::asScript() const {
  Script script = script_;
  script.operators = capture_.operators;
  // A generated script comes from no folder.
  script.isPrivate = !script.directory.empty();
  return {.target = targetOfCall(), .program = script, .outcome = capture_.outcome};
}

Finding ScriptJudge::inSandbox() {
  Finding finding = asScript();
  finding.target.isSandboxed = finding.target.isSandboxed || workers_.loadsInSandbox(finding.target);
  const auto failsAlike = [&](const Script& script) {
    return isSameFailure(workers_.of(finding.target).runOne({script, {}, {outcome()}}).outcome, outcome());
  };
  if (Json(finding.target) != Json(target_) && !failsAlike(script_)) finding.target = target_;
  if (!finding.target.isSandboxed) {
    notes.emplace_back("it was not reduced: that takes a sandbox, since a script with lines left out can do harm");
    return finding;
  }
  const Json inlined =
      callPythonTool("reduce.siblings.inlined", {{"source", script_.source}, {"origin", script_.origin}});
  if (inlined.is_null()) return finding;
  Script whole = *finding.program.script();
  whole.source = inlined;
  if (failsAlike(whole)) finding.program = whole;
  return finding;
}

std::optional<std::string> offerGraphs(Workers& workers, TargetSpec spec, const Capture& capture,
                                       const TriageListener& listener, const std::function<bool(Finding)>& takes) {
  const Outcome& outcome = capture.outcome;
  std::string reason = capture.gap.empty() ? "the function calls no operator" : capture.gap;
  if (!capture.graphs.empty()) reason = "its backend is a function of the script's";
  if (!spec.can().isDeployed) spec.settings.backend = capture.settings.backend;
  spec.settings.device = capture.settings.device;
  // A short limit was meant for a script that never ends, and not for the judge.
  if (outcome.verdict != Verdict::Timeout) spec.timeoutSeconds = std::max(spec.timeoutSeconds, kLeastSecondsForAStage);
  for (const Graph& graph : capture.settings.backend.empty() ? std::vector<Graph>() : capture.graphs) {
    listener.onActivity("turning the failing call into a graph");
    Outcome asGraph;
    try {
      asGraph = workers.of(spec).runOne({graph, {}, {outcome}, true}).outcome;
    } catch (const InputError& error) {
      // The script may have registered its backend itself.
      asGraph = {Verdict::Invalid, error.what()};
    }
    reason = whyNoGraph(capture, asGraph);
    if (isSameFailure(asGraph, outcome) && asGraph.eagerRejects == outcome.eagerRejects &&
        asGraph.isAsPlainAs(outcome) &&
        takes({.target = spec, .program = graph, .outcome = asGraph, .source = capture.source}))
      return std::nullopt;
  }
  return reason;
}

bool ScriptJudge::offer(const std::function<bool(Finding)>& takes) {
  const std::optional<std::string> reason = offerGraphs(workers_, targetOfCall(), capture_, listener_, takes);
  if (!reason) return true;
  notes.push_back("the repro is the script itself, and not its operators: " + *reason);
  return takes(inSandbox());
}

ScriptFinding ScriptTriage::judge(const TargetSpec& target, const Script& script) const {
  const ScriptJudge judged(workers, target, script, false, listener);
  return {judged.outcome(), {}, judged.notes};
}

ScriptFinding ScriptTriage::run(const TargetSpec& target, const Script& script) const {
  ScriptJudge judged(workers, target, script, keepsWeights, listener);
  if (!judged.outcome().isBug()) return {judged.outcome(), {}, judged.notes};
  listener.onFailure(judged.outcome());
  const Finding whole = judged.asScript();
  std::optional<Bug> bug;
  const auto takes = [&](Finding finding) {
    bug = Triage(store(), workers.executors(), listener).finish(std::move(finding), whole);
    return bug.has_value();
  };
  if (!judged.offer(takes))
    return {{Verdict::Inconclusive, "further runs did not repeat " + judged.outcome().message}, {}, judged.notes};
  const Outcome& outcome = bug->outcome;
  if (!bug->source.empty() && !bug->target.can().isDeployed && outcome.stage() != kEagerStage &&
      outcome.verdict != Verdict::Timeout) {
    listener.onActivity("proving a workaround on the script");
    bug->scriptWorkaround = workaroundFor(workers.of(target), *whole.program.script(), *bug);
    store().change(bug->id, [&](Case& stored) { stored.scriptWorkaround = bug->scriptWorkaround; });
  }
  if (!bug->reduced) judged.notes.emplace_back("minimizing ran out of time; --timeout gives it longer");
  bug->opsBefore = std::ssize(whole.program.script()->operators);
  return {outcome, bug, judged.notes};
}

ScriptFinding ScriptTriage::runOnReleases(const TargetSpec& target, const Script& script,
                                          std::vector<Variant>& releases) const {
  ScriptFinding first;
  for (Variant& release : releases) {
    listener.onActivity("trying PyTorch " + release.name);
    const TargetSpec spec = onRelease(target, release.name);
    const ScriptFinding finding = first.bug ? judge(spec, script) : run(spec, script);
    if (finding.bug) first = finding;
    release.verdict = finding.outcome.verdict;
    release.failsAlike = first.bug && isSameAcrossReleases(finding.outcome, first.outcome);
  }
  return first;
}

std::optional<bool> isReportedFailure(const Reading& reading, const Outcome& outcome) {
  if (!reading.error) return std::nullopt;
  const Failure& theirs = *reading.error;
  // What assert_close raises is the reporter's word for a mismatch.
  if (!outcome.failure) {
    return outcome.mismatch && theirs.type == "AssertionError" &&
           (theirs.frame.empty() || theirs.frame.starts_with("torch/testing/"));
  }
  const Failure& ours = *outcome.failure;
  if (theirs.type != ours.type) return false;
  if (theirs.frame == ours.frame) return true;
  const std::string said = maskMessage(headline(theirs));
  const std::string seen = maskMessage(headline(ours));
  // People cut a message short.
  const size_t shared = std::min({said.size(), seen.size(), said.find("..."), seen.find("...")});
  return shared == 0 ? theirs.frame.empty() : said.compare(0, shared, seen, 0, shared) == 0;
}

}  // namespace tensift
