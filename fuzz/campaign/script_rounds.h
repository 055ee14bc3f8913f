#pragma once

#include "fuzz/campaign/campaign.h"
#include "triage/triage.h"

namespace tensift {

// Fuzzes with the generators of python/tensift/generate/, which screen their own scripts and cut each suspect back.
// What they bring is then triaged as a user's script is.
class ScriptRounds {
 public:
  ScriptRounds(SupervisedTarget& runner, Store& store, TriageListener listener, std::optional<TargetSpec> baseline);

  struct Orders {
    Provenance provenance;
    uint64_t seed;
    uint64_t scripts;
    double seconds;
  };
  struct Result {
    VerdictCounts verdicts{};
    PackResult coverage{};
    std::optional<Script> suspect{};
    Verdict symptom = Verdict::Crash;
    std::optional<Bug> newBug{};
    // Of triage. The runner counts its own.
    double cpuSeconds = 0;
  };
  // Ends at the first suspect, which is not among the verdicts.
  Result screen(const Orders& orders);
  // Gives the verdict on the suspect. This can outlast the campaign.
  Verdict settle(Result& result, const Provenance& provenance);

 private:
  SupervisedTarget& runner_;
  Store& store_;
  TriageListener listener_;
  SupervisedTarget judge_;
  std::optional<SupervisedTarget> baseline_;
  // No script gets all the constructs of any of these again.
  std::set<std::vector<std::string>> avoided_;
};

}  // namespace tensift
