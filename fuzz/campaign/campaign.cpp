#include "fuzz/campaign/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "fuzz/campaign/job.h"
#include "fuzz/campaign/upkeep.h"
#include "fuzz/schedule/target_scheduler.h"
#include "store/conformance.h"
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

// A turn grows with the campaign, since changing targets costs a start. With less than a turn left, a core stays.
constexpr double kShortestTurn = 40;
constexpr double kLongestTurn = 600;
constexpr double kTurnsInCampaign = 10;
// In bugs: the yield of doubling a target's coverage; and that of an hour, at first, in batches and in process.
constexpr double kWorthOfCoverage = 20;
constexpr double kExpectedOfBatches = 10;
constexpr double kExpectedInProcess = 0.5;

// With --runs each target has a number of programs to run, and its jobs stay with it.
bool sharesCores(const CampaignPlan& plan) { return plan.targets.size() > 1 && !plan.runs; }

// Those that the cores start with.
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
    const bool hasSiblings = siblings > 1 || isGuest || !plan.exchange.empty() || sharesCores(plan);
    planned.push_back({plan.targets[target], target, rank, seeds.bits(), runs, hasSiblings, rank == 0 && !isGuest});
  }
  return planned;
}

// What the threads of a campaign have in common.
class Cores {
 public:
  Cores(const CampaignPlan& campaign, Workdir workdir, Scoreboard& board, Clock::time_point start)
      : campaign_(campaign),
        workdir_(std::move(workdir)),
        board_(board),
        start_(start),
        scheduler_(expectedYields()),
        coverage_(campaign.targets.size()) {}

  // A job that fails interrupts the others.
  void run(const JobPlan& first) {
    try {
      takeTurns(first);
    } catch (const Interrupted&) {
      return;
    } catch (...) {
      requestInterrupt();
      throw;
    }
  }

 private:
  std::vector<double> expectedYields() const {
    std::vector<double> yields;
    yields.reserve(campaign_.targets.size());
    for (const TargetSpec& target : campaign_.targets)
      yields.push_back(target.can().runsBatches ? kExpectedOfBatches : kExpectedInProcess);
    return yields;
  }

  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  void takeTurns(const JobPlan& first) {
    std::map<size_t, std::unique_ptr<Job>> jobs;
    for (size_t column = first.column;;) {
      if (!jobs.contains(column)) {
        // Its rank comes after those of all first jobs, and no other core has it.
        const size_t rank = (campaign_.targets.size() * (campaign_.jobs + first.rank)) + first.column;
        const JobPlan plan =
            column == first.column
                ? first
                : JobPlan{campaign_.targets[column], column, rank, first.seed + column + 1, UINT64_MAX, true, false};
        jobs[column] = (plan.target.can().runsBatches ? makeBatchJob : makeInProcessJob)(campaign_, plan, workdir_,
                                                                                         board_, start_);
      }
      const double begun = elapsed();
      const double turn = std::clamp(begun / kTurnsInCampaign, kShortestTurn, kLongestTurn);
      const bool isLast = !sharesCores(campaign_) || begun + (2 * turn) > campaign_.seconds.value_or(INFINITY);
      {
        const std::scoped_lock guard(board_.lock);
        scheduler_.charge(column, turn);
      }
      const double worth = jobs[column]->runFor(isLast ? INFINITY : turn);
      if (jobs[column]->hasEnded()) return;
      column = nextAfter(column, elapsed() - begun, worth);
    }
  }

  size_t nextAfter(size_t column, double seconds, double worth) {
    const std::scoped_lock guard(board_.lock);
    const auto now = static_cast<double>(board_.coverage[column].size());
    const double before = std::exchange(coverage_[column], now);
    scheduler_.note(column, seconds, worth + (before > 0 ? kWorthOfCoverage * (1 - (before / now)) : 0));
    return scheduler_.choose();
  }

  const CampaignPlan& campaign_;
  Workdir workdir_;
  Scoreboard& board_;
  Clock::time_point start_;
  // These two are under the board's lock.
  TargetScheduler scheduler_;
  std::vector<double> coverage_;
};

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
    board.progress.targets.push_back({target.name, isVendors(target)});
    fs::create_directories(store.workdir().corpus(target.name));
    locks.emplace_back(store.workdir().lock(fmt::format("{:016x}", stableHash(target.options()))));
  }
  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  Cores cores(plan, store.workdir(), board, start);
  std::vector<std::future<void>> jobs;
  for (const JobPlan& job : planJobs(plan, locks))
    jobs.push_back(std::async(std::launch::async, &Cores::run, &cores, job));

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
