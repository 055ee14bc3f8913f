#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "graph/ir/graph.h"
#include "store/tried.h"

namespace tensift {

struct Candidate {
  Graph graph;
  size_t generator = 0;
  std::vector<uint32_t> features{};
  size_t newEdges = 0;
  // By eager.
  bool isRejected = false;
  // What the precheck has said of it. A suspect is always chosen.
  bool isLowered = true;
  bool isLikelyToFail = false;
  bool mayCrash = false;
  bool isSuspect = false;
};

// Picks the programs that are worth torch.compile's time: those whose features have been tried the least, and have
// least often led to a bug that was already stored.
class NoveltyScheduler {
 public:
  // The best, until they hold that many operators. They count as tried.
  std::vector<Candidate> choose(std::vector<Candidate> candidates, size_t operators);
  void noteRepeat(const Candidate& candidate);
  // How much of the code in focus it has reached, from 0 to 1.
  void noteFocus(const Candidate& candidate, double share);
  // An estimate of the chance that it only repeats a bug.
  double wasteOf(const Candidate& candidate) const;
  // By this campaign and by others.
  TriedCounts& tried() { return tried_; }

 private:
  // Of this job alone.
  struct Record {
    float tries = 0;
    float repeats = 0;
    float focus = 0;
  };

  double worthOf(const Candidate& candidate) const;

  std::unordered_map<uint32_t, Record> records_;
  TriedCounts tried_;
  size_t operatorsChosen_ = 0;
  std::array<size_t, 3> underQuota_{};
};

}  // namespace tensift
