#pragma once

#include <map>
#include "store/bug.h"
#include "store/history.h"

namespace tensift {

struct GeneratorYield {
  GeneratorTally tally{};
  // Entries, so one for each cause.
  size_t bugs = 0;
};

// By name and over all targets, with the entries that these campaigns have found.
std::map<std::string, GeneratorYield> generatorYields(const std::vector<CampaignRecord>& campaigns,
                                                      const std::vector<Bug>& entries);

}  // namespace tensift
