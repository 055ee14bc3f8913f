#include "triage/workers.h"

#include <ranges>

#include "support/cores.h"
#include "triage/repro_check.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

// Their kernels cost little more than those of one, and about half of them turn out to be needed.
constexpr size_t kTrialsInBatch = 4;
// A further worker takes ten seconds to start, which only a large graph or a slow script earns back.
constexpr size_t kLargeGraph = 50;
constexpr std::chrono::seconds kSlowScript(20);
constexpr size_t kLiveExecutors = 4;

RunOverrides overridesOf(const Trial& trial) {
  RunOverrides overrides{.forks = trial.limits.seeks && trial.limits.seeks->isDeath(),
                         .shortcut = trial.shortcut,
                         .limitsReruns = trial.isHasty};
  for (const Intervention& change : trial.with) change.applyTo(overrides);
  return overrides;
}

// A graph sets its own options last, so it must give up one that the trial changes.
Graph graphOf(const Trial& trial) {
  Graph graph = trial.program.graph();
  for (const Intervention& change : trial.with) {
    if (change.kind != Intervention::Kind::Option) continue;
    std::erase_if(graph.options, [&](const NamedArg& option) { return option.keyword == change.name; });
  }
  return graph;
}

void start(SupervisedTarget& target, const Trial& trial) {
  const Script* script = trial.program.script();
  script != nullptr ? startScript(target, *script, overridesOf(trial), trial.limits)
                    : target.startRun(graphOf(trial), overridesOf(trial));
}

Capture finish(SupervisedTarget& target, const Trial& trial) {
  try {
    if (const Script* script = trial.program.script())
      return runScript(target, *script, overridesOf(trial), GraphsWanted::None, trial.limits);
    Capture capture{.outcome = target.run(graphOf(trial), overridesOf(trial)), .settings = target.spec().settings};
    for (const NamedArg& option : trial.program.graph().options) capture.options.push_back(option.keyword);
    return capture;
  } catch (const InputError& error) {
    return {{Verdict::Invalid, error.what()}};
  }
}

}  // namespace

void WorkerExecutor::stop() {
  first_.stop();
  others_.clear();
}

Environment WorkerExecutor::environment() {
  if (environment_.empty()) environment_ = first_.environment();
  return environment_;
}

size_t WorkerExecutor::jobsFor(const Trial& trial) const {
  const bool isCostly = trial.program.script() != nullptr
                            ? std::chrono::steady_clock::now() - refreshedAt_ > kSlowScript
                            : spec().can().runsBatches && trial.program.length() > kLargeGraph;
  return jobs_ > 0 ? jobs_ : isCostly ? std::min(usableCores(), kMaxUsefulJobs) : 1;
}

bool WorkerExecutor::batches(const Trial& trial) const {
  const RunOverrides overrides = overridesOf(trial);
  return trial.isHasty && trial.program.script() == nullptr && spec().can().buildsKernels && !overrides.forks &&
         (overrides.stopAfter + overrides.keywords).empty() && trial.limits.seeks->stage() != kEagerStage &&
         spec().settings.device == CompileSettings().device && jobsFor(trial) == 1;
}

size_t WorkerExecutor::widthFor(const Trial& trial) { return batches(trial) ? kTrialsInBatch : jobsFor(trial); }

std::vector<Capture> WorkerExecutor::run(std::span<const Trial> trials) {
  // What is wrong with the target itself is thrown here, and not taken for a verdict.
  environment();
  std::vector<Capture> captures;
  const bool isBatch = trials.size() > 1 && batches(trials.front());
  if (isBatch) {
    std::vector<Pack> packs;
    for (const Trial& trial : trials)
      packs.push_back({{graphOf(trial)}, "", overridesOf(trial).without, trial.shortcut});
    const auto answer = first_.runBatch(packs);
    for (size_t i = 0; i < trials.size(); ++i)
      captures.push_back(answer.index() == 0 ? Capture{std::get<0>(answer)[i].outcomes.front()}
                                             : finish(first_, trials[i]));
    return captures;
  }
  while (others_.size() + 1 < trials.size()) others_.emplace_back(spec());
  const auto workerOf = [&](size_t i) -> SupervisedTarget& {
    return i == 0 ? first_ : *std::next(others_.begin(), i - 1);
  };
  for (size_t i = 1; i < trials.size(); ++i) start(workerOf(i), trials[i]);
  for (size_t i = 0; i < trials.size(); ++i) captures.push_back(finish(workerOf(i), trials[i]));
  return captures;
}

void WorkerExecutor::refresh() {
  first_.retire();
  refreshedAt_ = std::chrono::steady_clock::now();
}

bool WorkerExecutor::isPatched() {
  if (!isPatched_) isPatched_ = spec().can().runsInPython && !first_.callPython("worker.setup.patched_files").empty();
  return *isPatched_;
}

std::string WorkerExecutor::defaultOf(const std::string& option) {
  if (!spec().can().runsInPython) return "";
  const std::string setting = option.starts_with(kDynamoPrefix)
                                  ? "torch._dynamo.config." + option.substr(kDynamoPrefix.size())
                                  : "torch._inductor.config." + option;
  const Json value = first_.callPython("capture.services.default_of", {{"setting", setting}});
  return value.is_null() ? "" : value.get<std::string>();
}

void WorkerExecutor::prepareReport(Finding& finding, const std::vector<Finding>& earlierForms, ReproSetting setting) {
  finding.repro = chooseRepro(first_, finding, earlierForms, setting);
  // Only a fresh interpreter shows that for certain.
  if (setting != ReproSetting::Fresh && finding.repro.fails == true) finding.repro.fails.reset();
  if (spec().can().runsInPython && collectedEnvironment_.empty())
    collectedEnvironment_ = first_.callPython("capture.services.collect_environment");
  finding.collectedEnvironment = collectedEnvironment_;
}

WorkerExecutor& Workers::of(const TargetSpec& spec) {
  const auto keyOf = [](const TargetSpec& one) { return Json{one, one.scriptFolders}; };
  auto found = std::ranges::find(executors_, keyOf(spec), [&](const WorkerExecutor& one) { return keyOf(one.spec()); });
  if (found == executors_.end()) found = executors_.emplace(found, spec, jobs_);
  executors_.splice(executors_.begin(), executors_, found);
  for (WorkerExecutor& idle : executors_ | std::views::drop(kLiveExecutors)) idle.stop();
  return *found;
}

bool Workers::loadsInSandbox(TargetSpec spec) {
  spec.isSandboxed = true;
  if (!canSandbox() || failedInSandbox_.contains(spec.options())) return false;
  try {
    of(spec).environment();
  } catch (const InputError&) {
    failedInSandbox_.insert(spec.options());
    return false;
  }
  return true;
}

double Workers::takeCpuSeconds() {
  double seconds = 0;
  for (WorkerExecutor& executor : executors_) seconds += executor.target().takeCpuSeconds();
  return seconds;
}

}  // namespace tensift
