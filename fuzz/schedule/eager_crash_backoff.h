#pragma once

#include <map>
#include <string>

#include "graph/ir/graph.h"
#include "support/json.h"
#include "support/random.h"

namespace tensift {

// How often eager has died of each operator. The more often, the more rarely it is tried.
struct EagerCrashBackoff {
  std::map<std::string, int, std::less<>> counts{};

  // Eager mostly dies while a program is built, and then of its last operator. True for that operator's first.
  bool note(const Graph& program);
  // For a TrialHook: throws EagerError to have the trial given up.
  void steerAround(const Graph& trial, Random& random) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EagerCrashBackoff, counts)

}  // namespace tensift
