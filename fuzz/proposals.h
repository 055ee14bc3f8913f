#pragma once

#include "fuzz/aim.h"
#include "fuzz/deaths.h"
#include "targets/beacon.h"
#include "targets/target.h"

// Programs for torch come from a worker of builtin, which makes and tries one in a hundredth of the time that
// torch.compile takes.
namespace tensift {

enum class Origin { Sweep, Fresh, Corpus, Bugs };

struct ProposalOrders {
  Origin origin = Origin::Fresh;
  uint64_t seed = 0;
  size_t count = 0;
  // For a sweep: where it goes on, among all pairs of an operator and a dtype.
  uint64_t position = 0;
  // For mutants.
  std::vector<std::string> parents{};
  Aim aim{};
  // Another backend would be handed them too, and may refuse them.
  bool takesInductorOptions = true;
  Deaths deaths{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProposalOrders, origin, seed, count, position, parents, aim, takesInductorOptions,
                                   deaths)

struct Proposal {
  std::string text;
  // None if eager rejects it.
  std::vector<uint32_t> features{};
  // Those of builtin that no program had reached.
  size_t newEdges = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Proposal, text, features, newEdges)

// At most `orders.count`: those that could not be judged on builtin either are left out. Each has further calls on
// edge values, which cost no compiling.
std::vector<Proposal> propose(const ProposalOrders& orders, LocalTarget& builtin, Beacon& beacon);

}  // namespace tensift
