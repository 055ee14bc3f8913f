#include "fuzz/campaign/upkeep.h"

#include <fmt/format.h>

#include <cmath>

#include "reports/markdown/bug_files.h"
#include "support/clock.h"

namespace tensift {
namespace {

constexpr double kSecondsPerMemoryCheck = 1;
constexpr double kSecondsPerTidying = 30;
constexpr size_t kMostSamples = 240;

// "minimizing a crash: 3 of 9 operators" is minimizing.
std::string kindOf(const std::string& activity) {
  if (activity.starts_with("running the script") || activity.starts_with("turning")) return "confirming";
  return activity.starts_with("running") ? "checking repros" : activity.substr(0, activity.find(' '));
}

}  // namespace

Upkeep::Upkeep(const CampaignPlan& plan, Store& store) : plan_(plan), store_(store) {
  const int64_t now = microsecondsNow();
  record_ = {fmt::format("{}-{}", store.origin(), now), store.origin(), now / 1e6, plan.seed, plan.options};
  record_.samples.front().bugs = store.bugCount();
  if (!plan.exchange.empty()) exchange_.emplace(plan.exchange);
  tidy();
}

double Upkeep::secondsAlreadySpent() const {
  double seconds = 0;
  for (const CampaignRecord& earlier : plan_.isTask ? store_.campaigns() : std::vector<CampaignRecord>()) {
    if (earlier.origin == record_.origin && earlier.id != record_.id) seconds += earlier.samples.back().seconds;
  }
  return seconds;
}

void Upkeep::attend(const Progress& progress, Scoreboard& board) {
  noteActivities(progress);
  const double before = std::exchange(seconds_, progress.seconds);
  const auto isDue = [&](double period) { return std::floor(seconds_ / period) > std::floor(before / period); };
  if (isDue(kSecondsPerMemoryCheck)) memory_ = capMemory(plan_.memoryCap);
  if (isDue(secondsPerSample_)) record(progress, board);
  if (isDue(kSecondsPerTidying)) {
    tidy();
  } else if (!progress.newBugs.empty()) {
    // Before they are announced, since a task's own disk goes with it.
    trade();
  }
}

void Upkeep::finish(const Progress& progress, Scoreboard& board) {
  record(progress, board);
  tidy();
}

void Upkeep::noteActivities(const Progress& progress) {
  const double passed = progress.seconds - seconds_;
  for (const TargetProgress& target : progress.targets) {
    auto& seconds = record_.targets[target.name].seconds;
    seconds["fuzzing"] += passed * static_cast<double>(target.jobs - target.activities.size());
    for (const auto& [job, activity] : target.activities) seconds[kindOf(activity)] += passed;
  }
}

void Upkeep::record(const Progress& progress, Scoreboard& board) {
  Sample sample{.seconds = progress.seconds, .bugs = progress.storedBugs, .memory = memory_, .disk = disk_};
  for (const TargetProgress& target : progress.targets) {
    sample.executions[target.name] = target.executions();
    sample.coverage[target.name] = target.coverage;
    TargetTally& tally = record_.targets[target.name];
    for (size_t v = 0; v < kVerdictNames.size(); ++v)
      tally.programs[std::string(kVerdictNames[v])] = target.verdicts[v];
    tally.generators = target.generators;
    tally.screened = target.screened;
    tally.unrepeatable = target.unrepeatable;
  }
  if (record_.samples.size() == kMostSamples) {
    std::erase_if(record_.samples, [odd = true](const Sample&) mutable { return odd = !odd; });
    secondsPerSample_ *= 2;
  }
  record_.samples.push_back(std::move(sample));
  {
    const std::scoped_lock guard(board.lock);
    record_.operators = board.operators;
    for (const auto& [target, table] : board.conformance) record_.targets[target].conformance = table;
  }
  store_.save(record_);
}

void Upkeep::tidy() {
  trade();
  scratch_.capLogs();
  for (const TargetSpec& target : plan_.targets) trimCorpus(store_.workdir().corpus(target.name), plan_.corpusCap);
  disk_ = bytesOnDisk(store_.workdir().root()) + bytesOnDisk(scratch_.path());
}

void Upkeep::trade() {
  if (!exchange_) return;
  std::vector<Absorbed> fetched = exchange_->fetch(store_, false);
  std::erase_if(fetched, [](const Absorbed& one) { return !one.hasChanged; });
  writeFilesOf(store_, fetched);
  exchange_->publish(store_);
}

}  // namespace tensift
