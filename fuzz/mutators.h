#pragma once

#include <span>
#include <string_view>

#include "fuzz/builder.h"

// Each mutation rebuilds its parent node by node with one change, and the builder repairs whatever the change breaks.
// So every mutant is valid, whatever the parent was.
namespace tensift {

class Replay;

struct Mutator {
  std::string_view name;
  // Rebuilds `node` in its own way.
  void (*atNode)(Replay& replay, const Node& node);
  void (*atInput)(Random& random, Input& input);
};

std::span<const Mutator> mutators();

Graph mutate(const Graph& parent, const Mutator& mutator, Random& random, const TrialHook& onTrial);

// The parent with a run of the donor's operators put in after one of its own.
Graph splice(const Graph& parent, const Graph& donor, Random& random, const TrialHook& onTrial);

}  // namespace tensift
