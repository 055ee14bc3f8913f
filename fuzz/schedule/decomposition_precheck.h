#pragma once

#include <map>

#include "fuzz/schedule/novelty_scheduler.h"
#include "targets/batch.h"

namespace tensift {

// Reads what the precheck, a cheap stand-in for torch.compile, has said of programs of one operator.
class DecompositionPrecheck {
 public:
  // Gives the candidate the features of what Inductor would lower, and marks it if its failure is a new suspicion.
  void weigh(Candidate& candidate, const PackResult& result);

 private:
  bool isDue(const std::string& suspicion);

  std::map<std::string, uint64_t> suspicions_;
};

}  // namespace tensift
