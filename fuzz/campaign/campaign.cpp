#include "fuzz/campaign/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "fuzz/campaign/job.h"
#include "fuzz/campaign/upkeep.h"
#include "support/interrupt.h"
#include "support/random.h"
#include "support/text.h"

namespace tensift {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick(100);
constexpr int kTicksPerCount = 10;
// After the deadline, a job that is in the middle of a finding gets this long to finish it.
constexpr double kGraceSeconds = 1;

std::vector<JobPlan> planJobs(const CampaignPlan& plan, const std::deque<FileLock>& locks) {
  const size_t targets = plan.targets.size();
  const size_t jobs = std::max(plan.jobs, targets);
  Random seeds(plan.seed);
  std::vector<JobPlan> planned;
  for (size_t job = 0; job < jobs; ++job) {
    const size_t target = job % targets;
    const size_t rank = job / targets;
    const size_t siblings = (jobs + targets - 1 - target) / targets;
    const uint64_t runs = plan.runs ? (*plan.runs + siblings - 1 - rank) / siblings : UINT64_MAX;
    const bool isGuest = locks[target].isTakenByAnother();
    const bool hasSiblings = siblings > 1 || isGuest || !plan.exchange.empty();
    planned.push_back({plan.targets[target], target, rank, seeds.bits(), runs, hasSiblings, rank == 0 && !isGuest});
  }
  return planned;
}

// A job that fails interrupts the others.
void runJob(const CampaignPlan& campaign, const JobPlan& plan, const Workdir& workdir, Scoreboard& board,
            Clock::time_point start) {
  try {
    (plan.target.can().runsBatches ? makeBatchJob : makeInProcessJob)(campaign, plan, workdir, board, start)->run();
  } catch (const Interrupted&) {
    return;
  } catch (...) {
    requestInterrupt();
    throw;
  }
}

size_t filesIn(const fs::path& folder) {
  std::error_code ignored;
  return std::distance(fs::directory_iterator(folder, ignored), {});
}

Progress takeProgress(Scoreboard& board, const Store& store, double seconds, bool countsCorpus) {
  const int64_t storedBugs = store.bugCount();
  const std::scoped_lock guard(board.lock);
  Progress& progress = board.progress;
  progress.seconds = seconds;
  progress.storedBugs = storedBugs;
  progress.operatorsUsed = board.operators.size();
  progress.linesInFocus = board.focus.size();
  for (size_t i = 0; i < progress.targets.size(); ++i) {
    TargetProgress& target = progress.targets[i];
    target.coverage = board.coverage[i].size();
    if (countsCorpus) target.corpusSize = filesIn(store.workdir().corpus(target.name));
  }
  Progress taken = progress;
  progress.newBugs.clear();
  return taken;
}

}  // namespace

Progress runCampaign(CampaignPlan plan, Store& store, const std::function<void(const Progress&)>& onProgress) {
  Upkeep upkeep(plan, store);
  if (plan.seconds) *plan.seconds -= upkeep.secondsAlreadySpent();
  // Of the campaigns with one target in a work folder, the first takes care of what was left undone.
  std::deque<FileLock> locks;
  Scoreboard board;
  board.coverage.resize(plan.targets.size());
  for (const TargetSpec& target : plan.targets) {
    board.progress.targets.push_back({target.name});
    fs::create_directories(store.workdir().corpus(target.name));
    locks.emplace_back(store.workdir().lock(fmt::format("{:016x}", stableHash(target.options()))));
  }
  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  std::vector<std::future<void>> jobs;
  for (const JobPlan& job : planJobs(plan, locks)) {
    ++board.progress.targets[job.column].jobs;
    jobs.push_back(
        std::async(std::launch::async, runJob, std::cref(plan), job, store.workdir(), std::ref(board), start));
  }

  const auto isRunning = [](const std::future<void>& job) {
    return job.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  };
  try {
    for (int tick = 0; std::ranges::any_of(jobs, isRunning); ++tick) {
      if (plan.seconds && elapsed() >= *plan.seconds + kGraceSeconds) requestInterrupt();
      const Progress progress = takeProgress(board, store, elapsed(), tick % kTicksPerCount == 0);
      upkeep.attend(progress, board);
      onProgress(progress);
      std::this_thread::sleep_for(kTick);
    }
  } catch (...) {
    // Or destroying the futures would wait for jobs that nothing stops.
    requestInterrupt();
    throw;
  }
  Progress last = takeProgress(board, store, elapsed(), true);
  // A job's failure is the better explanation, if this fails too.
  std::future<void> ending = std::async(std::launch::deferred, [&] { upkeep.finish(last, board); });
  ending.wait();
  onProgress(last);
  for (std::future<void>& job : jobs) job.get();
  ending.get();
  last.record = upkeep.campaignRecord();
  last.checkedOfModel = std::move(board.checkedOfModel);
  return last;
}

}  // namespace tensift
