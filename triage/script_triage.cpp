#include "triage/script_triage.h"

#include <fmt/format.h>

#include "targets/target_kind.h"
#include "triage/bisect.h"
#include "triage/script_workaround.h"
#include "worker/python_tools.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

constexpr double kLeastSecondsForAStage = 120;

class ScriptTriage {
 public:
  ScriptTriage(SupervisedTarget& target, Script script, const ScriptOrders& orders, const TriageListener& listener)
      : target_(target), script_(std::move(script)), orders_(orders), listener_(listener) {}

  ScriptFinding judge() {
    listener_.onActivity("running the script");
    capture_ = captureOf(script_);
    std::vector<std::string> notes = capture_.notes;
    if (capture_.outcome.verdict == Verdict::Inconclusive && capture_.drawsRandomNumbers) shareRandomNumbers(notes);
    return {capture_.outcome, {}, notes};
  }

  ScriptFinding run(const std::function<Store&()>& store) {
    ScriptFinding finding = judge();
    if (!capture_.outcome.isBug()) return finding;
    listener_.onFailure(capture_.outcome);
    finding.bug = asGraph(store());
    if (!finding.bug) finding.bug = asScript(store(), finding.notes);
    if (!finding.bug) {
      finding.outcome = {Verdict::Inconclusive, "further runs did not repeat " + capture_.outcome.message};
      return finding;
    }
    addWorkaround(store(), *finding.bug);
    if (!finding.bug->reduced) finding.notes.emplace_back("minimizing ran out of time; --timeout gives it longer");
    // The store may have kept a smaller program of the same bug, which came from elsewhere.
    finding.bug->opsBefore = std::ssize(capture_.operators);
    finding.outcome = finding.bug->outcome;
    return finding;
  }

 private:
  Capture captureOf(const Script& script) {
    return runScript(target_, script, {},
                     orders_.keepsWeights ? GraphsWanted::WithWeights : GraphsWanted::WithoutWeights);
  }

  // Dropout would otherwise excuse all that lies behind it.
  void shareRandomNumbers(std::vector<std::string>& notes) {
    listener_.onActivity("running the script with eager's random numbers");
    script_.source = callPythonTool("reduce.repro.sharing_random_numbers", {{"source", script_.source}});
    capture_ = captureOf(script_);
    notes.emplace_back(
        "the function draws random numbers, so it was compared with fallback_random=True, which gives both sides the "
        "same ones");
  }

  // The script ran in a process of its own, so its worker is as good as fresh.
  SupervisedTarget& targetFor(const TargetSpec& spec) {
    if (Json(spec) == Json(target_.spec())) return target_;
    return other_.emplace(spec);
  }

  // A script that exports names that target as its backend.
  std::string targetOfCall() const {
    if (TargetSpec{capture_.settings.backend}.can().isDeployed) return capture_.settings.backend;
    return target_.spec().can().isDeployed ? std::string(torchKind().name) : target_.spec().name;
  }

  void addWorkaround(Store& store, Bug& bug) {
    if (bug.source.empty() || bug.target.can().isDeployed || bug.outcome.stage() == kEagerStage ||
        bug.outcome.verdict == Verdict::Timeout)
      return;
    listener_.onActivity("proving a workaround on the script");
    bug.scriptWorkaround = proveWorkaround(target_, script_, bug);
    if (!bug.scriptWorkaround.empty()) store.save(bug);
  }

  std::string whyRefused(const Outcome& outcome) const {
    if (!capture_.gap.empty()) return capture_.gap;
    if (outcome.isBug() || (outcome.verdict != Verdict::Ok && !capture_.outcome.eagerRejects))
      return fmt::format("as a graph they give {}: {}", outcome.label(), outcome.message);
    return "as a graph they show no bug, so it needs the script's Python, settings, threads or caches";
  }

  std::optional<Bug> asGraph(Store& store) {
    refusal_ = capture_.gap.empty() ? "the function calls no operator" : capture_.gap;
    if (capture_.graphs.empty()) return std::nullopt;
    refusal_ = "its backend is a function of the script's";
    if (capture_.settings.backend.empty()) return std::nullopt;
    TargetSpec spec = target_.spec();
    spec.name = targetOfCall();
    if (!spec.can().isDeployed) spec.settings.backend = capture_.settings.backend;
    spec.settings.device = capture_.settings.device;
    // A short limit was meant for a script that never ends, and not for the judge.
    if (capture_.outcome.verdict != Verdict::Timeout)
      spec.timeoutSeconds = std::max(spec.timeoutSeconds, kLeastSecondsForAStage);
    SupervisedTarget& target = targetFor(spec);
    listener_.onActivity("turning the failing call into a graph");
    for (const Graph& graph : capture_.graphs) {
      const Outcome outcome = runBug(target, {.target = spec, .graph = graph, .outcome = capture_.outcome});
      refusal_ = whyRefused(outcome);
      if (!isSameFailure(outcome, capture_.outcome) || outcome.eagerRejects != capture_.outcome.eagerRejects) continue;
      if (!outcome.isAsPlainAs(capture_.outcome)) continue;
      const Bug script{.target = spec, .outcome = capture_.outcome, .script = script_};
      Triage triage(store, target, listener_,
                    {.jobs = orders_.jobs,
                     .isCaptured = true,
                     .provenance = orders_.provenance,
                     .script = script,
                     .source = orders_.provenance ? SourceMap() : capture_.source});
      if (std::optional<Bug> bug = triage.minimizeAndStore(graph, outcome)) return bug;
    }
    return std::nullopt;
  }

  void takeInSiblings(SupervisedTarget& target) {
    const Json source =
        callPythonTool("reduce.siblings.inlined", {{"source", script_.source}, {"origin", script_.origin}});
    if (source.is_null()) return;
    Script whole = script_;
    whole.source = source;
    const Outcome outcome = runScript(target, whole, {}, GraphsWanted::None, {capture_.outcome}).outcome;
    if (isSameFailure(outcome, capture_.outcome)) script_ = std::move(whole);
  }

  std::optional<Bug> asScript(Store& store, std::vector<std::string>& notes) {
    notes.push_back("the repro is the script itself, and not its operators: " + refusal_);
    TargetSpec spec = target_.spec();
    spec.name = targetOfCall();
    spec.isSandboxed = canSandbox();
    SupervisedTarget* target = &targetFor(spec);
    if (target != &target_ && !isSameFailure(runScript(*target, script_).outcome, capture_.outcome)) target = &target_;
    if (target->spec().isSandboxed) takeInSiblings(*target);
    if (!target->spec().isSandboxed) {
      notes.emplace_back("it was not reduced: that takes a sandbox, since a script with lines left out can do harm");
    }
    return Triage(store, *target, listener_,
                  {.jobs = orders_.jobs, .isCaptured = true, .provenance = orders_.provenance})
        .minimizeAndStore(script_, capture_.outcome, capture_.operators);
  }

  SupervisedTarget& target_;
  std::optional<SupervisedTarget> other_;
  Script script_;
  const ScriptOrders& orders_;
  const TriageListener& listener_;
  Capture capture_;
  // Why no graph stands for the script.
  std::string refusal_;
};

}  // namespace

ScriptFinding triageScript(SupervisedTarget& target, const Script& script, const ScriptOrders& orders,
                           const std::function<Store&()>& store, const TriageListener& listener) {
  return ScriptTriage(target, script, orders, listener).run(store);
}

ScriptFinding judgeScript(SupervisedTarget& target, const Script& script, const TriageListener& listener) {
  const ScriptOrders orders;
  return ScriptTriage(target, script, orders, listener).judge();
}

ScriptFinding triageOnReleases(const TargetSpec& spec, const Script& script, const ScriptOrders& orders,
                               const std::function<Store&()>& store, const TriageListener& listener,
                               std::vector<Variant>& releases) {
  ScriptFinding first;
  for (Variant& release : releases) {
    listener.onActivity("trying PyTorch " + release.name);
    SupervisedTarget target(onRelease(spec, release.name));
    ScriptTriage triage(target, script, orders, listener);
    const ScriptFinding finding = first.bug ? triage.judge() : triage.run(store);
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
