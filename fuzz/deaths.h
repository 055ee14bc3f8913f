#pragma once

#include <map>
#include <string>

#include "graph/graph.h"
#include "support/json.h"
#include "support/random.h"

namespace tensift {

// How often eager has died of each operator. The more often, the more rarely it is tried.
struct Deaths {
  std::map<std::string, int, std::less<>> counts{};

  // Eager mostly dies while a program is built, and then of its last operator. True for that operator's first.
  bool note(const Graph& program);
  // For a TrialHook: throws EagerError to have the trial given up.
  void steerAround(const Graph& trial, Random& random) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Deaths, counts)

// For tests and benchmarks that run eager in their own process: between them, these cause most of LibTorch's deaths.
bool isKnownToKillEager(const Node& node);

}  // namespace tensift
