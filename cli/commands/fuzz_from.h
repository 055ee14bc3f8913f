#pragma once

#include "capture/survey.h"
#include "cli/model_statement.h"
#include "cli/options.h"
#include "fuzz/campaign/campaign.h"

namespace tensift {

// The script of `fuzz --from`, before and after its campaign.
class OwnScript {
 public:
  // Runs it. Throws InputError if it shows no bug and compiles nothing that can be fuzzed.
  explicit OwnScript(const Options& options);

  // Stores a bug that the script shows as it is, and gives the plan its model.
  void prepare(CampaignPlan& plan, Store& store);
  ModelStatement statementOn(const CampaignPlan& plan, const Progress& progress, const Store& store) const;

 private:
  void triage(const CampaignPlan& plan, Store& store);
  void addShare(ModelStatement& statement, const Model& model, const Progress& progress) const;
  void addBugs(ModelStatement& statement, const CampaignPlan& plan, const Store& store) const;

  const Options& options_;
  TargetSpec target_;
  Script script_;
  Survey survey_;
  std::optional<Bug> ownBug_;
  std::vector<std::string> unsettled_;
  // Of the cases that the store held before the campaign, by when they were found: an id may yet change.
  std::map<int64_t, int64_t> earlierHits_;
};

}  // namespace tensift
