#pragma once

#include <functional>
#include <optional>

#include "fuzz/campaign/footprint.h"
#include "fuzz/campaign/progress.h"
#include "fuzz/generate/generator_filter.h"
#include "fuzz/schedule/model_parts.h"
#include "store/programs.h"
#include "store/store.h"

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
  // Empty for all.
  std::vector<std::string> generators{};
  GeneratorFilter filter{};
  // For a target in Python: the files and folders of the compiler to steer towards, and the build that has to get a
  // program right for its failure to count.
  std::vector<std::string> focus{};
  std::optional<TargetSpec> baseline{};
  // As the user gave them, for the record.
  std::string options{};
  // Bytes for each process, and programs for each target.
  uint64_t memoryCap = kDefaultMemoryCap;
  size_t corpusCap = kDefaultCorpusCap;
  // The folder through which it trades with other campaigns, if any.
  std::string exchange{};
  // Then `seconds` includes those of earlier campaigns of the store's origin.
  bool isTask = false;
  // For the generator `model`.
  std::optional<Model> model{};
  // The backend has said that it takes no backward pass.
  bool isForInference = false;
};

// Goes on from what the work folder holds. `onProgress` is called several times a second, on the caller's thread.
Progress runCampaign(CampaignPlan plan, Store& store, const std::function<void(const Progress&)>& onProgress);

}  // namespace tensift
