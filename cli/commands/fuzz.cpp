#include <fmt/ranges.h>

#include <ranges>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/fuzz_from.h"
#include "cli/commands/slurm.h"
#include "cli/commands/stored.h"
#include "cli/news.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/generators/names.h"
#include "store/bug_status.h"
#include "store/conformance.h"
#include "store/generator_yield.h"
#include "store/priority.h"
#include "support/cores.h"
#include "support/text.h"

namespace tensift {
namespace {

std::string rateOf(const TargetProgress& target, double seconds) {
  const double rate = static_cast<double>(target.executions()) / std::max(seconds, 1e-3);
  return fmt::format("{:.{}f}/s", rate, rate < 10 ? 2 : 0);
}

std::vector<std::string> statusLineOf(const Progress& progress, const CampaignPlan& plan) {
  std::vector<std::string> parts{
      fmt::format("{} {}, {}", formatClock(plan.seconds ? *plan.seconds - progress.seconds : progress.seconds),
                  plan.seconds ? "left" : "elapsed", countOf(progress.storedBugs, "bug"))};
  for (const TargetProgress& target : progress.targets) {
    parts.push_back(fmt::format("{}: {}, coverage {}, corpus {}{}", target.name, rateOf(target, progress.seconds),
                                target.coverage, target.corpusSize,
                                target.activities.empty() ? "" : ", " + target.activities.begin()->second));
  }
  return parts;
}

// Nothing for PyTorch's own.
std::optional<double> shareRunByBackend(const TargetProgress& target) {
  const auto count = [&](Verdict verdict) {
    return static_cast<double>(target.verdicts[static_cast<size_t>(verdict)]);
  };
  const double valid = static_cast<double>(target.executions()) - count(Verdict::Invalid);
  return target.isVendors && valid > 0 ? std::optional(1 - (count(Verdict::Unsupported) / valid)) : std::nullopt;
}

void printSummaryJson(const Progress& progress, const CampaignPlan& plan, const Store& store, size_t newBugs,
                      double cpu, const std::optional<ModelStatement>& statement) {
  Document json;
  for (const TargetProgress& target : progress.targets) {
    json["executions"][target.name] = target.executions();
    json["coverage"][target.name] = target.coverage;
    json["corpus"][target.name] = target.corpusSize;
    for (size_t v = 0; v < kVerdictNames.size(); ++v)
      json["verdicts"][target.name][kVerdictNames[v]] = target.verdicts[v];
    json["unsupported"][target.name] = target.unsupported;
    json["unrepeatable"][target.name] = target.unrepeatable;
    if (TargetSpec{target.name}.can().runsBatches)
      json["screened"] = json.value("screened", uint64_t{0}) + target.screened;
    if (const std::optional<double> share = shareRunByBackend(target)) json["run_by_backend"] = *share;
    if (plan.baseline) json["also_in_baseline"] = target.alsoInBaseline;
  }
  const std::vector<Bug> bugs = store.entries();
  json["generators"] = Document::object();
  for (const auto& [name, yield] : generatorYields({progress.record}, bugs))
    json["generators"][name] = {
        {"programs", yield.tally.programs}, {"cpu_seconds", yield.tally.cpuSeconds}, {"bugs", yield.bugs}};
  json["activities"] = {{"fuzzing", 0.0}};
  for (const auto& [target, tally] : progress.record.targets) {
    for (const auto& [activity, seconds] : tally.seconds)
      json["activities"][activity] = json["activities"].value(activity, 0.0) + seconds;
  }
  if (statement) json["from"] = statement->json();
  if (const Conformance table = conformanceOf({progress.record}, bugs); !table.empty()) json["conformance"] = table;
  if (!plan.focus.empty()) json["lines_in_focus"] = progress.linesInFocus;
  json.update({{"seconds", progress.seconds},
               {"cpu_seconds", cpu},
               {"seed", plan.seed},
               {"operators_used", progress.operatorsUsed},
               {"new_bugs", newBugs},
               {"pending", store.pendingCount()},
               {"bugs", bugsJson(bugs, store.workdir())}});
  printJson(json);
}

void printReasons(const TargetProgress& target) {
  constexpr size_t kShown = 3;
  std::vector<std::pair<uint64_t, std::string>> reasons;
  reasons.reserve(target.unsupported.size());
  for (const auto& [reason, programs] : target.unsupported) reasons.emplace_back(programs, reason);
  std::ranges::sort(reasons, std::greater());
  if (!reasons.empty())
    fmt::print("Unsupported on {}{}:\n", target.name, reasons.size() > kShown ? ", most often" : "");
  for (const auto& [programs, reason] : reasons | std::views::take(kShown))
    fmt::print("  {:>6}  {}\n", programs, printable(reason));
}

void printTargets(const Progress& progress) {
  std::vector<std::vector<std::string>> rows{{"TARGET", "PROGRAMS", "RATE", "COVERAGE", "CORPUS", "VERDICTS"}};
  for (const TargetProgress& target : progress.targets) {
    std::vector<std::string> verdicts;
    for (size_t v = 0; v < kVerdictNames.size(); ++v) {
      if (target.verdicts[v] > 0) verdicts.push_back(fmt::format("{} {}", target.verdicts[v], kVerdictNames[v]));
    }
    rows.push_back({target.name, std::to_string(target.executions()), rateOf(target, progress.seconds),
                    std::to_string(target.coverage), std::to_string(target.corpusSize),
                    fmt::to_string(fmt::join(verdicts, ", "))});
  }
  printTable(rows);
  for (const TargetProgress& target : progress.targets) {
    printReasons(target);
    if (const std::optional<double> share = shareRunByBackend(target))
      fmt::print(
          "The backend itself ran {:.0f}% of the valid programs, and refused the others or left them to eager.\n",
          100 * *share);
    if (target.screened > 0)
      fmt::print("Prechecked for {} without compiling: {}.\n", target.name, countOf(target.screened, "program"));
    if (target.alsoInBaseline > 0)
      fmt::print("Left out, since the baseline fails too: {}.\n", countOf(target.alsoInBaseline, "finding"));
    if (target.unrepeatable == 0) continue;
    fmt::print("{} on {} did not repeat at once in a fresh worker.\n", countOf(target.unrepeatable, "finding"),
               target.name);
  }
}

void printGenerators(const Progress& progress, const std::vector<Bug>& bugs) {
  std::vector<std::vector<std::string>> rows{{"GENERATOR", "PROGRAMS", "CPU SECONDS", "BUGS"}};
  for (const auto& [name, yield] : generatorYields({progress.record}, bugs)) {
    rows.push_back({name, std::to_string(yield.tally.programs), fmt::format("{:.0f}", yield.tally.cpuSeconds),
                    std::to_string(yield.bugs)});
  }
  fmt::print("\n");
  if (rows.size() > 1) printTable(rows);
}

void printSummary(const Progress& progress, const Options& options, const Store& store, size_t newBugs, double cpu) {
  const Workdir& workdir = store.workdir();
  fmt::print("Fuzzed for {} ({:.0f} CPU seconds) with {}.\n\n", formatClock(progress.seconds), cpu,
             countOf(progress.operatorsUsed, "operator"));
  printTargets(progress);
  if (!options.focus.empty()) fmt::print("Reached {} in focus.\n", countOf(progress.linesInFocus, "line"));
  const std::vector<Bug> bugs = store.entries();
  printGenerators(progress, bugs);
  std::vector<std::pair<std::string, std::string>> steps;
  if (bugs.empty()) {
    fmt::print("\nNo bugs so far.\n");
  } else {
    fmt::print("\n{} in {} ({} new):\n", countOf(bugs.size(), "bug"), workdir.root().string(), newBugs);
    printBugTable(bugs, workdir);
    steps.emplace_back(commandLine("show " + bugs.front().id, workdir), "its graph, repro and error");
    steps.emplace_back(commandLine("report " + bugs.front().id, workdir), "Markdown to read and file");
    steps.emplace_back(commandLine("serve", workdir), "all of it in a browser");
  }
  if (const int64_t pending = store.pendingCount(); pending > 0) {
    fmt::print("Kept for the next campaign to confirm: {}.\n", countOf(pending, "finding"));
  }
  std::string again = commandLine("fuzz --time 1h" + targetArguments(options), workdir);
  if (!options.scriptArguments.empty())
    again += fmt::format(" -- {}", fmt::join(options.scriptArguments | std::views::transform(shellQuote), " "));
  steps.emplace_back(again, "go on from here");
  printNextSteps(steps);
}

// With the seed, they make the campaign again.
std::string optionsOf(const Options& options, size_t jobs) {
  return fmt::format("{} --jobs {}{}{}{}{}", targetArguments(options), jobs,
                     options.runs ? fmt::format(" --runs {}", *options.runs) : "",
                     options.timeoutSeconds ? fmt::format(" --timeout {}s", *options.timeoutSeconds) : "",
                     options.noSeeds ? " --no-seeds" : "", options.noGuidance ? " --no-guidance" : "");
}

// Leaves out the targets that one of them cannot serve, unless they were named.
std::vector<std::string> generatorsFor(const Options& options, std::vector<TargetSpec>& targets) {
  const auto model = std::ranges::find_if(generators(), &GeneratorInfo::needsModel);
  if (!options.from.empty() && options.generators.empty()) return {std::string(model->name)};
  for (const std::string& name : options.generators) {
    const GeneratorInfo& info = generators()[generatorNumber(name)];
    if (info.needsModel && options.from.empty())
      throw InputError(fmt::format("the generator {} needs --from FILE", name));
    const auto isUnfit = [&](const TargetSpec& target) {
      return info.writesScripts && (!target.can().runsInPython || target.can().isDeployed);
    };
    if (!options.target.empty() && std::ranges::any_of(targets, isUnfit))
      throw InputError(fmt::format("the generator {} writes scripts, which need the target torch or triton", name));
    std::erase_if(targets, isUnfit);
    // They would mostly repeat on each what they find before code is generated.
    if (info.writesScripts && options.target.empty()) targets.resize(1);
  }
  return options.generators;
}

// What a vendor's module declares; see python/tensift/worker/vendor.py.
Json limitsOfBackend(const TargetSpec& spec) {
  if (spec.settings.imports.empty() && spec.settings.backend.find(':') == std::string::npos) return Json::object();
  SupervisedTarget target(spec);
  target.environment();
  return target.callPython("worker.vendor.limits");
}

CampaignPlan planOf(const Options& options) {
  if (!options.task.empty() && options.exchange.empty()) throw InputError("--task needs --exchange");
  if (options.from.empty() && !options.scriptArguments.empty())
    throw InputError("what follows -- is for the script of --from");
  chooseFilter(options);
  std::vector<TargetSpec> targets = chooseTargets(options, true);
  const std::vector<std::string> generators = generatorsFor(options, targets);
  const Json limits = limitsOfBackend(targets.back());
  Options narrowed = options;
  if (options.operators.empty()) narrowed.operators = limits.value("operators", std::vector<std::string>());
  if (options.dtypes.empty()) narrowed.dtypes = limits.value("dtypes", std::vector<std::string>());
  const GeneratorFilter filter = chooseFilter(narrowed);
  const size_t jobs = options.jobs.value_or(options.slurmTasks > 0 ? 1 : usableCores());
  return {.targets = std::move(targets),
          .seconds = options.seconds,
          .runs = options.runs,
          .jobs = jobs,
          .seed = chooseSeed(options),
          .usesSeeds = !options.noSeeds && options.from.empty(),
          .isGuided = !options.noGuidance,
          .generators = generators,
          .filter = filter,
          .focus = options.focus,
          .baseline = chooseBaseline(options),
          .options = optionsOf(options, jobs),
          .memoryCap = options.memoryCap.value_or(kDefaultMemoryCap),
          .corpusCap = options.corpusCap.value_or(kDefaultCorpusCap),
          .exchange = options.exchange,
          .isTask = !options.task.empty(),
          .isForInference = limits.value("inference_only", false)};
}

std::string announcementOf(const Bug& bug) {
  const BugStatus status = statusOf(bug);
  const std::string_view kind = status == BugStatus::New ? "New" : status == BugStatus::CameBack ? "Returned" : "Known";
  return fmt::format("{} bug {} on {}, {} priority, in {}: {}: {}", kind, bug.id, bug.target.name,
                     nameOf(rankingOf(bug).priority), countOf(bug.program.operators().size(), "operator"),
                     bug.outcome.label(), abbreviate(printable(bug.outcome.message), 160));
}

Progress watchCampaign(const CampaignPlan& plan, Store& store) {
  StatusLine status;
  status.announce(fmt::format("Fuzzing {} with --seed {}. Ctrl-C keeps all that is found.",
                              fmt::join(plan.targets | std::views::transform(&TargetSpec::name), " and "), plan.seed));
  return runCampaign(plan, store, [&](const Progress& now) {
    for (const Bug& bug : now.newBugs) status.announce(announcementOf(bug));
    status.show(statusLineOf(now, plan));
  });
}

}  // namespace

int fuzzCommand(const Options& options) {
  if (!options.around.empty()) return fuzzAroundCommand(options);
  if (!options.versions.empty()) throw InputError("--versions needs --around");
  CampaignPlan plan = planOf(options);
  std::optional<OwnScript> script;
  if (!options.from.empty()) script.emplace(options);
  if (options.slurmTasks > 0) {
    submitToSlurm(options, plan);
    return kDone;
  }
  Store store = openForWriting(Workdir(options.workdir));
  if (plan.isTask) store.setOrigin(options.task);
  const News news(store);
  if (script) script->prepare(plan, store);
  const Progress progress = watchCampaign(plan, store);
  const auto statement = script ? std::optional(script->statementOn(plan, progress, store)) : std::nullopt;
  if (options.json) {
    printSummaryJson(progress, plan, store, news.count(), news.cpuSeconds(), statement);
  } else {
    printSummary(progress, options, store, news.count(), news.cpuSeconds());
    if (statement) fmt::print("\n{}", statement->text());
  }
  return news.conclude("fuzz", options);
}

}  // namespace tensift
