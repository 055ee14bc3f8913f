#pragma once

#include "fuzz/campaign/campaign.h"
#include "store/exchange.h"

namespace tensift {

// The chores of a running campaign: it holds it under its caps, records its course, and trades with others.
class Upkeep {
 public:
  Upkeep(const CampaignPlan& plan, Store& store);

  // Those that earlier runs of the same task have fuzzed for.
  double secondsAlreadySpent() const;
  // Several times a second. It does what is due.
  void attend(const Progress& progress, Scoreboard& board);
  void finish(const Progress& progress, Scoreboard& board);

  const CampaignRecord& campaignRecord() const { return record_; }

 private:
  void noteActivities(const Progress& progress);
  void record(const Progress& progress, Scoreboard& board);
  void tidy();
  void trade();

  const CampaignPlan& plan_;
  Store& store_;
  CampaignScratch scratch_;
  std::optional<Exchange> exchange_;
  CampaignRecord record_;
  double seconds_ = 0;
  double secondsPerSample_ = 1;
  uint64_t memory_ = 0;
  uint64_t disk_ = 0;
};

}  // namespace tensift
