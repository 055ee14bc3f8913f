#pragma once

#include <string_view>

#include "fuzz/mutate/replay.h"

// Each mutation rebuilds its parent node by node with one change, and the builder repairs whatever the change breaks.
// So every mutant is valid, whatever the parent was.
namespace tensift {

struct Mutator {
  std::string_view name;
  // One of these is set. The first rebuilds `node` in its own way, and the second edits the parent beforehand.
  void (*atNode)(Replay& replay, const Node& node);
  void (*beforehand)(Graph& parent, Random& random, const SwarmConfig& swarm);
};

const std::vector<Mutator>& mutators();

// Copies `source` into the builder, but for one node that goes to `atChosenNode`, if there is one. Gives the values
// that stand for most of its outputs.
std::vector<std::string> replayWith(ProgramBuilder& builder, const Graph& source,
                                    const std::function<void(Replay&, const Node&)>& atChosenNode);

Graph mutate(const Graph& parent, const Mutator& mutator, Random& random, const TrialHook& onTrial,
             const GeneratorFilter& filter = kNoFilter);

// By a mutator with one of these names, which have spaces between them, and with a swarm of the caller's choice.
Graph mutateBy(std::string_view names, const Graph& parent, SwarmConfig swarm, Random& random,
               const TrialHook& onTrial);

// The parent with a run of the donor's operators put in after one of its own.
Graph splice(const Graph& parent, const Graph& donor, Random& random, const TrialHook& onTrial,
             const GeneratorFilter& filter = kNoFilter);

}  // namespace tensift
