#pragma once

#include "fuzz/campaign/campaign.h"
#include "fuzz/schedule/novelty_scheduler.h"
#include "fuzz/schedule/proposals.h"
#include "store/store.h"
#include "targets/supervised_target.h"

namespace tensift {

// Where a job that runs batches gets its programs: it has many more made than it can run, and picks the novel ones.
class CandidateSource {
 public:
  CandidateSource(const CampaignPlan& campaign, const TargetSpec& target, const Store& store, uint64_t seed);

  using Precheck = std::function<void(std::span<Candidate>)>;
  // With about that many operators in all. `precheck` sees the candidates first, if the generator asks for that.
  std::vector<Candidate> take(size_t generator, size_t operators, const Precheck& precheck);
  double takeCpuSeconds() { return proposer_.takeCpuSeconds(); }
  // The reference programs, as far as the filter admits them.
  std::vector<Candidate> seeds() const;
  // It has reached something new, so later programs may descend from it, in this campaign and the next.
  void keep(const Graph& graph) const;
  // It has reached rare lines in focus, so most later programs descend from such as it.
  void favour(const Graph& graph);
  NoveltyScheduler& novelty() { return novelty_; }

 private:
  std::vector<Candidate> gather(size_t generator, size_t count);
  std::vector<Candidate> partsOfModel(size_t generator, size_t operators);
  std::vector<Candidate> aimed(std::vector<Candidate> candidates);
  std::vector<std::string> bugsAsParents() const;
  std::vector<std::string> corpusAsParents();
  // Nothing if eager has died on the way.
  std::optional<Json> ask(const Json& request);

  const CampaignPlan& campaign_;
  const TargetSpec& target_;
  const Store& store_;
  Random random_;
  SupervisedTarget proposer_;
  NoveltyScheduler novelty_;
  EagerCrashBackoff backoff_;
  // The bundled eager has died of these, and the target's may.
  std::vector<Candidate> deadly_;
  std::vector<std::string> favourites_;
  // Read when they are first needed, which takes seconds. By generator.
  std::map<size_t, std::vector<Json>> patterns_;
  std::optional<ModelParts> parts_;
  // By generator.
  std::vector<uint64_t> positions_;
};

}  // namespace tensift
