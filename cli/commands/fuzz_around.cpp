#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/fix_statement.h"
#include "cli/news.h"
#include "cli/progress.h"
#include "fuzz/around/same_bug.h"
#include "support/clock.h"
#include "support/interrupt.h"
#include "triage/bisect.h"
#include "triage/script_triage.h"
#include "triage/suspects.h"

namespace tensift {
namespace {

constexpr double kDefaultSeconds = 120;

// The options that choose the build which has the bug.
Options beforeTheFix(Options options) {
  options.operand = options.around;
  // A graph would otherwise go to builtin.
  if (options.target.empty() && !options.patch.empty() && isGraphFile(options.around)) options.target = pythonTarget();
  options.patch.clear();
  if (const std::vector<std::string> targets = targetsNamed(options); !targets.empty())
    options.target = targets.front();
  return options.baseline.empty() ? options : withBaselineAsBuild(options);
}

class Around {
 public:
  Around(const Options& options, Store& store) : options_(options), old_(beforeTheFix(options)), store_(store) {}

  // Minimal and bisected, unless it shows no bug.
  Bug subject() {
    if (isBugId(old_.operand)) return fromStore();
    if (isGraphFile(old_.operand)) {
      WorkerExecutor& executor = workers.of(chooseTargets(old_, false).front());
      return fromProgram(executor, loadGraph(old_.operand, executor.target()));
    }
    SupervisedTarget& target = workers.of(chooseScriptTarget(old_)).target();
    const ScriptTriage triage{workers, [&]() -> Store& { return store_; }, progress.listener()};
    const ScriptFinding found =
        triage.run(target.spec(), readScript(target, old_.operand, old_.scriptArguments).script);
    return found.bug ? *found.bug : Bug{{{.target = target.spec(), .outcome = found.outcome}}};
  }

  std::optional<TargetSpec> fixedBuildOf(const Bug& bug) const {
    if (options_.baseline.empty() && options_.patch.empty()) return std::nullopt;
    Options chosen{.torch = options_.torch, .python = options_.python, .patch = options_.patch};
    if (chosen.torch.empty() && chosen.python.empty() && !chosen.patch.empty()) chosen.python = bug.target.python;
    chosen.target = pythonTarget();
    return withPythonOf(chooseTargets(chosen, false).front(), bug.target);
  }

  void addTargetsAndReleases(Bug& bug) {
    MapRow row{"targets"};
    for (const std::string& name : targetsNamed(options_)) {
      if (name == bug.target.name || interruptRequested()) continue;
      Options other = old_;
      other.target = name;
      const Outcome outcome = workers.of(chooseTargetOf(bug, other)).runOne({bug.program}).outcome;
      if (hasSymptomOf(bug, outcome)) row.failing.push_back(name);
      if (outcome.verdict == Verdict::Ok) row.passing.push_back(name);
    }
    if (!row.failing.empty() || !row.passing.empty()) bug.bisection.map.push_back(row);
    if (options_.versions.empty() || interruptRequested()) return;
    progress.tryReleases(bug, options_.versions);
    row = {"releases"};
    for (const Variant& release : bug.bisection.releases) {
      if (release.failsAlike) row.failing.push_back(release.name);
      if (release.verdict == Verdict::Ok) row.passing.push_back(release.name);
    }
    bug.bisection.map.push_back(row);
  }

  Workers workers;
  TriageProgress progress;

 private:
  Bug fromStore() {
    Bug bug = store_.findById(old_.operand);
    WorkerExecutor& executor = workers.of(chooseTargetOf(bug, old_));
    const bool isAsStored = bug.reduced && !bug.bisection.stage.empty() &&
                            executor.spec().options() == bug.target.options() &&
                            isSameFailure(executor.runOne({bug.program}).outcome, bug.outcome);
    if (!isAsStored) return fromProgram(executor, bug.program);
    bug.target = executor.spec();
    Experiment experiment(executor, bug);
    if (bug.bisection.suspects.empty()) locate(experiment);
    return bug;
  }

  Bug fromProgram(WorkerExecutor& executor, const Program& program) {
    progress.show("running the program");
    const Finding finding{.target = executor.spec(), .program = program, .outcome = executor.runOne({program}).outcome};
    if (!finding.outcome.isBug()) return {{finding}};
    std::optional<Bug> bug = Triage(store_, workers.executors(), progress.listener()).finish(finding);
    if (!bug) return {{{.target = finding.target, .outcome = {Verdict::Inconclusive, "its failure does not repeat"}}}};
    // The store may hold the same bug from another build.
    std::tie(bug->target, bug->environment) = std::pair(executor.spec(), executor.environment());
    return *bug;
  }

  const Options& options_;
  Options old_;
  Store& store_;
};

}  // namespace

int fuzzAroundCommand(const Options& options) {
  if (!options.from.empty() || !options.generators.empty() || !options.focus.empty() || !options.config.empty() ||
      options.slurmTasks > 0 || !options.exchange.empty())
    throw InputError("--around goes with none of --from, --generators, --focus, --config, --slurm and --exchange");
  if (isBugId(options.around)) withStore(Workdir(options.workdir));
  AroundPlan plan{.seconds = options.seconds.value_or(options.runs ? INFINITY : kDefaultSeconds),
                  .runs = options.runs.value_or(UINT64_MAX),
                  .seed = chooseSeed(options),
                  .filter = chooseFilter(options)};
  Store store = openForWriting(Workdir(options.workdir));
  const News news(store);
  std::optional<Around> around(std::in_place, options, store);
  // So that a diff which does not fit is refused before the bug is reduced.
  if (!options.patch.empty() && !isBugId(options.around) && options.baseline.empty())
    chooseTargets({.torch = options.torch, .python = options.python, .patch = options.patch}, false);
  Bug bug = around->subject();
  plan.bug = bug;
  plan.fixed = around->fixedBuildOf(bug);
  if (!bug.outcome.isBug() && !plan.fixed) {
    throw InputError(fmt::format("--around: {} shows no bug with {}; it is {}: {}", options.around,
                                 bug.target.options(), bug.outcome.label(), printable(bug.outcome.message)));
  }
  AroundResult result;
  if (bug.outcome.isBug()) {
    result = searchAround(plan, around->workers, [&](const AroundResult& now) {
      around->progress.show(
          fmt::format("{}, of which {} fail as {} does", countOf(now.tried(), "variant"), now.failedBefore, bug.id));
    });
    bug.bisection.map = result.map;
    around->addTargetsAndReleases(bug);
    result.map = bug.bisection.map;
    saveBisection(store, bug);
  }
  Triage triage(store, around->workers.executors(), around->progress.listener());
  for (const auto* findings : {&result.newlyFailing, &result.stillFailing, &result.others}) {
    for (const Finding& finding : *findings) triage.submit(finding);
  }
  triage.flushHits();
  around->progress.finish();
  const std::string target = bug.target.name;
  around.reset();
  if (options.json) {
    Document json = aroundJson(plan, result);
    json["around"]["id"] = bug.id;
    json["executions"][target] = result.tried();
    for (size_t v = 0; v < kVerdictNames.size(); ++v) json["verdicts"][target][kVerdictNames[v]] = result.verdicts[v];
    json.update({{"seconds", news.seconds()},
                 {"cpu_seconds", news.cpuSeconds()},
                 {"seed", plan.seed},
                 {"new_bugs", news.count()},
                 {"pending", store.pendingCount()},
                 {"bugs", bugsJson(store.entries(), store.workdir())}});
    printJson(json);
  } else {
    fmt::print("{}", aroundText(plan, result));
    if (bug.outcome.isBug() && !plan.fixed)
      printNextSteps({{commandLine("report " + bug.id, store.workdir()), "has this table now"}});
  }
  const int status = news.conclude("fuzz", options);
  if (!plan.fixed) return status;
  return options.failOnNew && result.verdict() != FixVerdict::Complete ? kSawBug : kDone;
}

}  // namespace tensift
