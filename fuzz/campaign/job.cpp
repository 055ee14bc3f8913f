#include "fuzz/campaign/job.h"

#include "fuzz/generators/names.h"
#include "support/interrupt.h"

namespace tensift {
namespace {

// A set-up that has worked may fail this often in a row, as when someone kills a worker while it starts.
constexpr int kMaxFailedStarts = 3;
// A campaign's first bugs are finished at once. After that, minimizing and bisecting get this share of the time.
constexpr double kBacklogCreditSeconds = 90;
constexpr double kBacklogShare = 0.2;
// Likely repeats and bugs of low priority are worked on only while that much is not used up.
constexpr double kMinorPart = 0.5;
constexpr int kBacklogStepsPerRound = 2;

}  // namespace

// The same target in the baseline's PyTorch.
std::optional<TargetSpec> Job::baseline() const {
  if (!campaign_.baseline) return std::nullopt;
  TargetSpec spec = plan_.target;
  spec.python = campaign_.baseline->python;
  spec.release = campaign_.baseline->release;
  return spec;
}

Job::Job(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board, Clock::time_point start)
    : campaign_(campaign),
      plan_(std::move(plan)),
      board_(board),
      store_(workdir),
      target_(plan_.target),
      triage_(store_, target_, listener(),
              {.postpones = plan_.target.can().runsBatches,
               .baseline = baseline(),
               .provenance = Provenance{campaign.seed, campaign.options},
               .source = campaign.model ? campaign.model->source : SourceMap()}),
      random_(plan_.seed),
      start_(start) {}

void Job::run() {
  try {
    work();
  } catch (const Interrupted&) {
    triage_.flushHits();
    throw;
  }
  triage_.flushHits();
}

void Job::work() {
  if (plan_.resumes) triage_.resume();
  for (int failedStarts = 0; secondsLeft() > 0 && runsLeft() > 0;) {
    const uint64_t before = executed_;
    try {
      workOnBacklog();
      fuzz();
    } catch (const SetupError&) {
      failedStarts = executed_ > before ? 1 : failedStarts + 1;
      if (executed_ == 0 || failedStarts > kMaxFailedStarts) throw;
    }
  }
  while (secondsLeft() > 0 && triage_.workOnBacklog()) {
  }
}

bool Job::mayWorkOnBacklog(int stepsSinceFuzzing, double part) const {
  // What is minimized gets mutated.
  if (isRepeatable()) return stepsSinceFuzzing < kBacklogStepsPerRound;
  const std::chrono::duration<double> elapsed = Clock::now() - start_;
  return spentOnBacklog_.count() < part * (kBacklogCreditSeconds + (kBacklogShare * elapsed.count()));
}

void Job::workOnBacklog() {
  bool isBusy = true;
  for (int steps = 0; isBusy && mayWorkOnBacklog(steps, 1); ++steps) {
    const Clock::time_point before = Clock::now();
    isBusy = triage_.workOnBacklog(mayWorkOnBacklog(steps, kMinorPart));
    spentOnBacklog_ += Clock::now() - before;
  }
  setActivity("");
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
    target.activities.erase(plan_.rank);
  });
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
  return {
      .onActivity = [this](const std::string& activity) { setActivity(activity); },
      .onNewBug = [this](const Bug& bug) { score([&](TargetProgress&) { board_.progress.newBugs.push_back(bug); }); },
      .onUnrepeatable = [this] { score([](TargetProgress& target) { ++target.unrepeatable; }); },
      .onNoRegression = [this] { score([](TargetProgress& target) { ++target.alsoInBaseline; }); }};
}

}  // namespace tensift
