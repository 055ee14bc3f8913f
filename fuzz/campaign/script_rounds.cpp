#include "fuzz/campaign/script_rounds.h"

#include "outcome/json.h"
#include "targets/worker_process.h"
#include "triage/script_triage.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

// A script is reduced only there, since one with lines left out can do harm.
TargetSpec inSandbox(TargetSpec spec) {
  spec.isSandboxed = canSandbox();
  return spec;
}

}  // namespace

ScriptRounds::ScriptRounds(SupervisedTarget& runner, Store& store, TriageListener listener,
                           std::optional<TargetSpec> baseline)
    : runner_(runner), store_(store), listener_(std::move(listener)), judge_(inSandbox(runner.spec())) {
  if (baseline) baseline_.emplace(inSandbox(std::move(*baseline)));
}

ScriptRounds::Result ScriptRounds::screen(const Orders& orders) {
  const TargetSpec& spec = runner_.spec();
  for (const Bug& bug : store_.bugs(Store::Detail::Light)) {
    if (bug.script && bug.target.compiler() == spec.compiler()) avoided_.insert(bug.script->constructs);
  }
  const auto answer = runner_.request({{"do", "scripts"},
                                       {"generator", orders.provenance.generator},
                                       {"seed", orders.seed},
                                       {"scripts", orders.scripts},
                                       {"seconds", orders.seconds},
                                       {"avoided", avoided_},
                                       {"backend", spec.settings.backend},
                                       {"device", spec.settings.device},
                                       {"tests_own_backend", !spec.can().buildsKernels}});
  if (const auto* ending = std::get_if<Outcome>(&answer)) failWorker(*ending);
  const Json& reply = std::get<Json>(answer);
  Result result{.coverage = {.lines = reply.value("lines", std::vector<uint32_t>()),
                             .signals = reply.value("signals", std::vector<uint32_t>()),
                             .focus = reply.value("focus", std::vector<uint32_t>())}};
  for (size_t v = 0; v < kVerdictNames.size(); ++v)
    result.verdicts.at(v) = reply.at("verdicts").value(kVerdictNames[v], uint64_t{0});
  if (!reply.contains("suspect")) return result;
  result.suspect = {.source = reply["suspect"].at("source"), .constructs = reply["suspect"].at("constructs")};
  if (reply["suspect"].at("symptom") == "mismatch") result.symptom = Verdict::Mismatch;
  return result;
}

Verdict ScriptRounds::settle(Result& result, const Provenance& provenance) {
  const Script& script = result.suspect.value();
  // A reduction may end at what is known.
  if (!avoided_.insert(script.constructs).second && !script.constructs.empty()) return result.symptom;
  if (baseline_ && runScript(*baseline_, script).outcome.verdict != Verdict::Ok) {
    listener_.onNoRegression();
    return Verdict::Inconclusive;
  }
  TriageListener listener = listener_;
  listener.onNewBug = [&](const Bug& bug) { listener_.onNewBug(result.newBug.emplace(bug)); };
  const ScriptOrders orders{.keepsWeights = true, .jobs = 1, .provenance = provenance};
  const ScriptFinding finding = triageScript(judge_, script, orders, [&]() -> Store& { return store_; }, listener);
  result.cpuSeconds = judge_.takeCpuSeconds();
  // The screening has seen a difference, so it is not `ok`, whatever the judge makes of it.
  return finding.outcome.verdict == Verdict::Ok ? Verdict::Inconclusive : finding.outcome.verdict;
}

}  // namespace tensift
