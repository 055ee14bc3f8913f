#pragma once

#include "fuzz/generate/generator_filter.h"
#include "fuzz/schedule/eager_crash_backoff.h"
#include "targets/runner.h"
#include "worker/channel.h"
#include "worker/worker_status.h"

namespace tensift {

struct FuzzOrders {
  std::string corpus;
  uint64_t seed = 0;
  // The worker ends after this many programs.
  uint64_t runs = 0;
  // Run the seed programs before any other.
  bool runsSeeds = false;
  // Run the stored corpus to learn its coverage. Otherwise it is taken on trust, as material to mutate.
  bool replaysCorpus = false;
  // Remove those of its programs that reach nothing which a smaller one does not.
  bool distilsCorpus = false;
  // Other workers write to the same corpus.
  bool sharesCorpus = false;
  // Otherwise every program is a new one, and none is kept.
  bool isGuided = true;
  // Then generators are scheduled by the number of operators, and not by the clock.
  bool isRepeatable = false;
  std::vector<std::string> generators{};
  GeneratorFilter filter{};
  EagerCrashBackoff backoff{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FuzzOrders, corpus, seed, runs, runsSeeds, replaysCorpus, distilsCorpus,
                                   sharesCorpus, isGuided, isRepeatable, generators, filter, backoff)

// Hands the worker over to libFuzzer. It sends news of coverage and operators, sends each finding and waits until the
// supervisor has dealt with it, and says "done" before it exits.
[[noreturn]] void runFuzzLoop(const FuzzOrders& orders, const fs::path& scratch, Runner& target, WorkerStatus& status,
                              Channel& channel);

}  // namespace tensift
