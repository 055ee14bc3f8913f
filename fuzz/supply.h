#pragma once

#include "corpus/store.h"
#include "fuzz/campaign.h"
#include "fuzz/proposals.h"
#include "fuzz/sieve.h"
#include "targets/supervised_target.h"

namespace tensift {

// Where a job on torch gets its programs: it has many more made than it can run, and sieves them.
class Supply {
 public:
  Supply(const CampaignPlan& campaign, const TargetSpec& target, const Store& store, uint64_t seed);

  // With about that many operators in all. `screen` gets the programs of the sweep before the sieve does.
  std::vector<Candidate> take(size_t operators, const std::function<void(std::span<Candidate>)>& screen);
  // The founding programs, as far as the aim admits them.
  std::vector<Candidate> seeds() const;
  // It has reached something new, so later programs may descend from it, in this campaign and the next.
  void keep(const Graph& graph) const;
  // It has reached rare lines in focus, so most later programs descend from such as it.
  void favour(const Graph& graph);
  Sieve& sieve() { return sieve_; }

 private:
  std::vector<Candidate> gather(Origin origin, size_t count);
  std::vector<std::string> parentsFor(Origin origin);
  // Nothing if eager has died on the way.
  std::optional<Json> ask(const Json& request);

  const CampaignPlan& campaign_;
  const TargetSpec& target_;
  const Store& store_;
  Random random_;
  SupervisedTarget proposer_;
  Sieve sieve_;
  Deaths deaths_;
  // The bundled eager has died of these, and the target's may.
  std::vector<Candidate> deadly_;
  std::vector<std::string> favourites_;
  uint64_t sweepPosition_;
};

}  // namespace tensift
