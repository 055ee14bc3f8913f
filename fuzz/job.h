#pragma once

#include <atomic>

#include "corpus/workdir.h"
#include "fuzz/progress.h"

namespace tensift {

struct JobPlan {
  TargetSpec target;
  // The target's place on the scoreboard, and the job's among those of its target.
  size_t column;
  size_t rank;
  uint64_t seed;
  uint64_t runs;
  bool runsSeeds;
  bool hasSiblings;
  bool isGuided;
};

// Keeps one fuzzing worker alive and triages what it finds. The worker waits meanwhile, so a job takes one core.
// A job that fails interrupts the others.
void runJob(const JobPlan& plan, const Workdir& workdir, Scoreboard& board, const std::atomic<bool>& timeIsUp);

}  // namespace tensift
