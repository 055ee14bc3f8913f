#include "cli/commands/slurm.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <regex>

#include "cli/output.h"
#include "reports/template.h"
#include "store/exchange.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "worker/process.h"

namespace tensift {
namespace {

// For a task to start, and to hand in its last findings.
constexpr double kSpareMinutes = 10;
// The shell that adds each task's number to it has signed integers.
constexpr uint64_t kSeeds = 1ULL << 62U;

std::string taskCommand(const Options& options, const CampaignPlan& plan, const Workdir& workdir) {
  std::string command =
      fmt::format("{} fuzz{} --exchange {} --max-memory {} --max-corpus {}", shellQuote(ownExecutable().string()),
                  plan.options, shellQuote(workdir.exchange().string()), plan.memoryCap, plan.corpusCap);
  if (options.seconds) command += fmt::format(" --time {:.0f}s", std::ceil(*options.seconds));
  return command;
}

std::string scriptArguments(const Options& options) {
  std::string words = options.scriptArguments.empty() ? "" : " --";
  for (const std::string& argument : options.scriptArguments) words += " " + shellQuote(argument);
  return words;
}

// Gives the job's id.
std::string submit(const fs::path& script, const fs::path& logs) {
  const ScratchFolder scratch;
  const fs::path log = scratch.path() / "sbatch.log";
  // To Slurm, the whole path is a pattern.
  const std::string pattern = boost::replace_all_copy(logs.string(), "%", "%%") + "/%A_%a.log";
  Process sbatch({{"sbatch", "--parsable", "--output", pattern, script}, {}, log, true});
  while (!sbatch.hasEnded()) {
    if (interruptRequested()) throw Interrupted();
    sbatch.receive(std::chrono::milliseconds(50));
  }
  const std::string answer = boost::trim_copy(readFile(log));
  std::smatch id;
  if (sbatch.succeeded() && std::regex_search(answer, id, std::regex(R"((?:^|\n)(\d+)(;.*)?$)"))) return id[1];
  throw SetupError(fmt::format("Slurm did not take the job: {}", answer));
}

}  // namespace

void submitToSlurm(const Options& options, const CampaignPlan& plan) {
  if (!options.seconds && !options.runs)
    throw InputError("--slurm needs --time or --runs, or its tasks would never end");
  if (options.failOnNew || !options.junit.empty() || !options.exchange.empty() || !options.task.empty())
    throw InputError("--slurm only submits, and takes none of --fail-on-new, --junit, --exchange and --task");
  const Workdir workdir(options.workdir);
  // Tasks then leave alone what is known here, and go on from this corpus.
  Store store(workdir, Access::Write);
  Exchange(workdir.exchange()).publish(store, true);
  const fs::path folder = workdir.root() / "slurm";
  writeFile(folder / "task.sh",
            renderTemplate("slurm.inja",
                           {{"command", taskCommand(options, plan, workdir)},
                            {"arguments", scriptArguments(options)},
                            {"last_task", options.slurmTasks - 1},
                            {"jobs", std::max(plan.jobs, plan.targets.size())},
                            {"minutes", options.seconds ? std::lround((*options.seconds / 60) + kSpareMinutes) : 0},
                            {"seed", plan.seed % kSeeds}}));
  const std::string job = submit(folder / "task.sh", folder);
  if (options.json) {
    return printJson({{"job", job}, {"tasks", options.slurmTasks}, {"exchange", workdir.exchange()}, {"logs", folder}});
  }
  fmt::print("Submitted job {} with {}. They log to {}.\n", job, countOf(options.slurmTasks, "task"), folder.string());
  printNextSteps({{"squeue --job " + job, "how far they are"},
                  {commandLine("merge " + shellQuote(workdir.exchange().string()), workdir),
                   "take in what they have found, at any time"}});
}

}  // namespace tensift
