#include "fuzz/campaign/job.h"

#include "fuzz/generators/names.h"
#include "store/priority.h"
#include "support/interrupt.h"

namespace tensift {
namespace {

// A set-up that has worked may fail this often in a row, as when someone kills a worker while it starts.
constexpr int kMaxFailedStarts = 3;
// Of a slow target's time, for the findings that can wait. The others go before any further fuzzing.
constexpr double kShareForMinorFindings = 0.12;
constexpr int kTriageStepsPerRound = 16;

}  // namespace

double worthOf(const Bug& bug) {
  constexpr std::array kByPriority{3.0, 1.0, 0.15};
  // Every target meets those of eager, and they are no reason to prefer it.
  return bug.outcome.stage() == kEagerStage ? 0 : kByPriority.at(static_cast<size_t>(rankingOf(bug).priority));
}

Job::Job(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board, Clock::time_point start)
    : campaign_(campaign),
      plan_(std::move(plan)),
      board_(board),
      store_(workdir),
      triage_(store_, workers_.executors(), listener(),
              {.sharesTime = plan_.target.can().runsBatches, .baseline = campaign.baseline}),
      random_(plan_.seed),
      start_(start) {}

Finding Job::findingOf(Program program, const Outcome& outcome, size_t generator) const {
  SourceMap source = campaign_.model ? sourceOf(program.graph(), *campaign_.model) : SourceMap();
  return {.target = plan_.target,
          .program = std::move(program),
          .outcome = outcome,
          .provenance = Provenance{campaign_.seed, campaign_.options, generatorName(generator)},
          .source = std::move(source)};
}

double Job::secondsOfItsOwn() const {
  return secondsBeforeTurn_ + std::chrono::duration<double>(Clock::now() - startOfTurn_).count();
}

double Job::runFor(double seconds) {
  startOfTurn_ = Clock::now();
  endOfTurn_ = secondsBeforeTurn_ + seconds;
  score([](TargetProgress& target) { ++target.jobs; });
  try {
    work();
  } catch (const Interrupted&) {
    triage_.flushHits();
    throw;
  }
  triage_.flushHits();
  setActivity("");
  score([](TargetProgress& target) { --target.jobs; });
  secondsBeforeTurn_ = secondsOfItsOwn();
  return std::exchange(worth_, 0);
}

void Job::work() {
  if (plan_.resumes && secondsBeforeTurn_ == 0) triage_.resume(plan_.target);
  for (int failedStarts = 0; hasTurn();) {
    const uint64_t before = executed_;
    try {
      workOnBacklog();
      fuzz();
    } catch (const SetupError&) {
      failedStarts = executed_ > before ? 1 : failedStarts + 1;
      if (executed_ == 0 || failedStarts > kMaxFailedStarts) throw;
    }
  }
  while (runsLeft() == 0 && secondsLeft() > 0 && triage_.advance()) {
  }
}

bool Job::hasTimeForMinorFindings(int stepsSinceFuzzing) const {
  if (!plan_.target.can().runsBatches) return true;
  if (isRepeatable()) return stepsSinceFuzzing < kTriageStepsPerRound;
  return secondsOnMinorFindings_ < kShareForMinorFindings * secondsOfItsOwn();
}

void Job::workOnBacklog() {
  for (int steps = 0;; ++steps) {
    const bool isMinor = triage_.backlog() == 0;
    const double before = secondsOfItsOwn();
    if ((isMinor && !hasTimeForMinorFindings(steps)) || !triage_.advance()) return;
    if (isMinor) secondsOnMinorFindings_ += secondsOfItsOwn() - before;
    setActivity("");
  }
}

double Job::secondsLeft() const {
  return campaign_.seconds.value_or(INFINITY) - std::chrono::duration<double>(Clock::now() - start_).count();
}

void Job::count(const VerdictCounts& counts) {
  const uint64_t total = std::reduce(counts.begin(), counts.end());
  if (total == 0) return;
  executed_ += total;
  score([&](TargetProgress& target) {
    std::ranges::transform(target.verdicts, counts, target.verdicts.begin(), std::plus<>());
  });
  setActivity("");
}

void Job::credit(size_t generator, const GeneratorTally& tally) {
  if (tally.programs == 0 && tally.cpuSeconds == 0) return;
  score([&](TargetProgress& target) { target.generators[generatorName(generator)] += tally; });
}

void Job::setActivity(const std::string& activity) {
  score([&](TargetProgress& target) {
    target.activities.erase(plan_.rank);
    if (!activity.empty()) target.activities[plan_.rank] = activity;
  });
}

TriageListener Job::listener() {
  return {.onActivity = [this](const std::string& activity) { setActivity(activity); },
          .onNewBug =
              [this](const Bug& bug) {
                worth_ += worthOf(bug);
                score([&](TargetProgress&) { board_.progress.newBugs.push_back(bug); });
              },
          .onUnrepeatable = [this] { score([](TargetProgress& target) { ++target.unrepeatable; }); },
          .onNoRegression = [this] { score([](TargetProgress& target) { ++target.alsoInBaseline; }); }};
}

}  // namespace tensift
