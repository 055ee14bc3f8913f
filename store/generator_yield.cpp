#include "store/generator_yield.h"

#include <algorithm>

namespace tensift {

std::map<std::string, GeneratorYield> generatorYields(const std::vector<CampaignRecord>& campaigns,
                                                      const std::vector<Bug>& entries) {
  std::map<std::string, GeneratorYield> yields;
  for (const CampaignRecord& campaign : campaigns) {
    for (const auto& [target, tally] : campaign.targets) {
      for (const auto& [name, own] : tally.generators) yields[name].tally += own;
    }
  }
  for (const Bug& bug : entries) {
    if (!bug.provenance || bug.provenance->generator.empty()) continue;
    const auto hasFoundIt = [&](const CampaignRecord& campaign) {
      return campaign.seed == bug.provenance->seed && static_cast<double>(bug.foundAt) / 1e6 >= campaign.started;
    };
    if (std::ranges::any_of(campaigns, hasFoundIt)) ++yields[bug.provenance->generator].bugs;
  }
  return yields;
}

}  // namespace tensift
