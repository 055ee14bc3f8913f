#pragma once

#include "cli/options.h"
#include "fuzz/campaign/campaign.h"

namespace tensift {

// Submits the campaign as a job array whose tasks trade through the work folder, and says what to type next.
void submitToSlurm(const Options& options, const CampaignPlan& plan);

}  // namespace tensift
