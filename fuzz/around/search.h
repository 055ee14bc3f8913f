#pragma once

#include <cmath>

#include "fuzz/generate/generator_filter.h"
#include "store/bug.h"
#include "triage/workers.h"
#include "worker/worker_status.h"

// `fuzz --around`: tries the variants of one bug, to map it and to see whether a fix covers them.
namespace tensift {

enum class FixVerdict { Complete, Incomplete, Regresses, Inconclusive };
inline constexpr auto kFixVerdictNames =
    std::to_array<std::string_view>({"complete", "incomplete", "regresses", "inconclusive"});

// With fewer variants that fail before a fix, their passing says too little.
inline constexpr uint64_t kLeastEvidence = 10;

struct AroundPlan {
  // Minimal and bisected, on the build that has it.
  Finding bug{};
  // The build that is meant to have fixed it, if any.
  std::optional<TargetSpec> fixed{};
  double seconds = INFINITY;
  uint64_t runs = UINT64_MAX;
  uint64_t seed = 0;
  GeneratorFilter filter{};
};

struct AroundResult {
  // On the bug's own build.
  VerdictCounts verdicts{};
  // Those that fail there as the bug does, and how many of them pass with the fix.
  uint64_t failedBefore = 0;
  uint64_t passNow = 0;
  // Those that pass on both builds. Not all that pass on the first are tried.
  uint64_t stillPass = 0;
  std::vector<MapRow> map{};
  // Of the bug's own program, on the fixed build.
  Outcome ownOutcome{};
  // Minimal, and each unlike the others.
  std::vector<Finding> stillFailing{};
  std::vector<Finding> newlyFailing{};
  // Failures of another cause, which the bug's own build has too.
  std::vector<Finding> others{};

  uint64_t tried() const;
  FixVerdict verdict() const;
};

// An interrupt ends it with what is known by then.
AroundResult searchAround(const AroundPlan& plan, Workers& workers,
                          const std::function<void(const AroundResult&)>& onProgress);

}  // namespace tensift
