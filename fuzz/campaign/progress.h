#pragma once

#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "outcome/generator_tally.h"
#include "store/bug.h"
#include "store/history.h"
#include "worker/worker_status.h"

namespace tensift {

struct TargetProgress {
  std::string name;
  // Its backend is not PyTorch's own.
  bool isVendors = false;
  size_t jobs = 0;
  VerdictCounts verdicts{};
  size_t coverage = 0;
  size_t corpusSize = 0;
  // Findings that a fresh worker did not repeat.
  uint64_t unrepeatable = 0;
  // Those that were dropped because the baseline fails on them too.
  uint64_t alsoInBaseline = 0;
  // Programs that went through the precheck. Only those that are then compiled get a verdict.
  uint64_t screened = 0;
  std::map<std::string, GeneratorTally> generators{};
  // Programs by the reason.
  std::map<std::string, uint64_t> unsupported{};
  // What each job is doing when it is not fuzzing.
  std::map<size_t, std::string> activities{};

  uint64_t executions() const { return std::reduce(verdicts.begin(), verdicts.end()); }
};

struct Progress {
  double seconds = 0;
  std::vector<TargetProgress> targets;
  size_t operatorsUsed = 0;
  size_t linesInFocus = 0;
  int64_t storedBugs = 0;
  // Those that were finished, or seen to be back, since the last report.
  std::vector<Bug> newBugs;
  // At the end only.
  CampaignRecord record{};
  std::set<std::string> checkedOfModel{};
};

// What the jobs of a campaign write to, under its lock.
struct Scoreboard {
  std::mutex lock;
  Progress progress;
  std::vector<std::set<uint32_t>> coverage;
  std::set<uint32_t> focus;
  // By target.
  std::map<std::string, Conformance> conformance;
  std::set<std::string> operators;
  // By their first results, the nodes of the plan's model that were in a program which agreed or failed.
  std::set<std::string> checkedOfModel;
};

}  // namespace tensift
