#pragma once

#include <chrono>

#include "fuzz/campaign/campaign.h"
#include "support/random.h"
#include "triage/triage.h"
#include "triage/workers.h"

namespace tensift {

struct JobPlan {
  TargetSpec target;
  // The target's place on the scoreboard, and the job's among those of its target.
  size_t column;
  size_t rank;
  uint64_t seed;
  uint64_t runs;
  // Others write to its corpus.
  bool hasSiblings;
  // It finishes what earlier campaigns left undone.
  bool resumes;
};

// What a new bug of that priority is worth, where one of normal priority is 1.
double worthOf(const Bug& bug);

// Fuzzes one target and triages what it finds, in turns, on one thread of the supervisor, so that it takes one core.
class Job {
 public:
  using Clock = std::chrono::steady_clock;

  Job(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board, Clock::time_point start);
  virtual ~Job() = default;

  // For about that long, unless it ends before. Gives the worth of its new bugs.
  double runFor(double seconds);
  // Its time is up, or its runs are done.
  bool hasEnded() const { return secondsLeft() <= 0 || runsLeft() == 0; }

 protected:
  // For a while, or until the worker ends.
  virtual void fuzz() = 0;

  double secondsLeft() const;
  bool hasTurn() const { return !hasEnded() && secondsOfItsOwn() < endOfTurn_; }
  uint64_t runsLeft() const { return plan_.runs - std::min(executed_, plan_.runs); }
  bool runsSeeds() const { return campaign_.usesSeeds && plan_.rank == 0 && executed_ == 0; }
  void count(const VerdictCounts& counts);
  void credit(size_t generator, const GeneratorTally& tally);
  // A campaign that is to repeat exactly cannot go by the clock.
  bool isRepeatable() const { return campaign_.runs && !campaign_.seconds; }
  // Empty while it is fuzzing.
  void setActivity(const std::string& activity);
  template <typename Change>
  void score(const Change& change) {
    const std::scoped_lock guard(board_.lock);
    change(board_.progress.targets[plan_.column]);
  }

  TriageListener listener();
  // As far as triage has time left.
  void workOnBacklog();
  // With what the campaign knows of it.
  Finding findingOf(Program program, const Outcome& outcome, size_t generator) const;

  const CampaignPlan& campaign_;
  JobPlan plan_;
  Scoreboard& board_;
  Store store_;
  Workers workers_;
  Triage triage_;
  Random random_;
  uint64_t executed_ = 0;

 private:
  void work();
  bool hasTimeForMinorFindings(int stepsSinceFuzzing) const;

  double secondsOfItsOwn() const;

  Clock::time_point start_;
  // Other jobs may have had its thread in between.
  double secondsBeforeTurn_ = 0;
  Clock::time_point startOfTurn_;
  double endOfTurn_ = 0;
  double worth_ = 0;
  double secondsOnMinorFindings_ = 0;
};

std::unique_ptr<Job> makeInProcessJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir,
                                      Scoreboard& board, Job::Clock::time_point start);
std::unique_ptr<Job> makeBatchJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board,
                                  Job::Clock::time_point start);

}  // namespace tensift
