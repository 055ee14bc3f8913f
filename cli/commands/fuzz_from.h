#pragma once

#include "cli/options.h"
#include "fuzz/campaign/campaign.h"

namespace tensift {

// Runs the script of --from, and gives what it compiles or exports. Throws InputError if that is nothing.
Model captureModel(const Options& options);

// What was tried around it and what broke, in plain words.
std::string statementOn(const Options& options, const CampaignPlan& plan, const Progress& progress,
                        const std::vector<Bug>& bugs);

}  // namespace tensift
