#pragma once

#include <functional>
#include <optional>

#include "corpus/store.h"
#include "fuzz/progress.h"

namespace tensift {

struct CampaignPlan {
  std::vector<TargetSpec> targets;
  // With neither, it runs until it is interrupted. Runs count for each target.
  std::optional<double> seconds;
  std::optional<uint64_t> runs;
  // Workers in all, but at least one for each target.
  size_t jobs = 1;
  uint64_t seed = 0;
  bool usesSeeds = true;
  bool isGuided = true;
};

// Goes on from what the work folder holds. `onProgress` is called several times a second, on the caller's thread.
Progress runCampaign(const CampaignPlan& plan, Store& store, const std::function<void(const Progress&)>& onProgress);

}  // namespace tensift
