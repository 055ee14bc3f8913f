#pragma once

#include <string>

#include "graph/graph.h"
#include "outcome/outcome.h"
#include "outcome/signature.h"
#include "outcome/target_spec.h"

namespace tensift {

// A failure that a fresh worker has repeated.
struct Bug {
  std::string signature;
  TargetSpec target;
  Environment environment;
  // The simplest failing graph so far, and its outcome.
  Graph graph;
  Outcome outcome;
  int64_t opsBefore = 0;
  double repeatRate = 1;
  // False while minimizing is under way, and if it was interrupted.
  bool reduced = false;
  // The store keeps these three.
  int64_t hits = 0;
  std::string firstSeen{};
  std::string lastSeen{};

  std::string id() const { return bugId(signature); }
};

// A failure that is yet to be confirmed.
struct PendingFinding {
  int64_t row = 0;
  Graph graph;
  Outcome outcome;
};

}  // namespace tensift
