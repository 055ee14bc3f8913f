#pragma once

#include "store/history.h"

namespace tensift {

// For the dashboard's template: coverage, rate and bugs over time, with a line for each campaign.
Json plotsOf(const std::vector<CampaignRecord>& campaigns);

}  // namespace tensift
