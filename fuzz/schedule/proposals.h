#pragma once

#include "fuzz/generate/generator_filter.h"
#include "fuzz/generators/target_limits.h"
#include "fuzz/schedule/eager_crash_backoff.h"
#include "targets/runner.h"
#include "worker/worker_status.h"

// Programs for a batch come from a worker of builtin, which makes and tries one in a hundredth of the time that
// torch.compile takes.
namespace tensift {

struct ProposalOrders {
  size_t generator = 0;
  uint64_t seed = 0;
  size_t count = 0;
  // Of the first program.
  uint64_t position = 0;

  std::vector<std::string> parents{};
  GeneratorFilter filter{};
  TargetLimits target{};
  EagerCrashBackoff backoff{};
  // One for each program, if the generator needs them.
  std::vector<Json> patterns{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProposalOrders, generator, seed, count, position, parents, filter, target, backoff,
                                   patterns)

struct Proposal {
  std::string text;
  std::vector<uint32_t> features{};
  // Those of builtin that no program had reached.
  size_t newEdges = 0;
  bool isRejected = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Proposal, text, features, newEdges, isRejected)

// At most `orders.count`: those that could not be judged on builtin either are left out. Each has further calls on
// other values, which cost no compiling.
std::vector<Proposal> propose(const ProposalOrders& orders, Runner& builtin, WorkerStatus& status);

}  // namespace tensift
