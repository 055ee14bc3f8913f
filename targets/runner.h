#pragma once

#include <cstdint>
#include <vector>

#include <memory>
#include "graph/ir/graph.h"

#include "outcome/outcome.h"
#include "outcome/run_overrides.h"
#include "support/error.h"
#include "targets/batch.h"
#include "targets/target_spec.h"
#include "worker/worker_status.h"

namespace tensift {

class TorchInterpreter;

struct NewCoverage {
  // Reached for the first time.
  std::vector<uint32_t> fresh;
  // Those that no smaller program has reached, which includes the fresh ones.
  std::vector<uint32_t> smallest;
};

// The half of a target that runs inside a worker. Only `run` has no default.
class Runner {
 public:
  virtual ~Runner() = default;

  // Runs the program eagerly and compiled, and judges the two.
  virtual Outcome run(const Graph& graph, const RunOverrides& overrides) = 0;
  virtual Environment environment();

  // For a campaign, in which costly steps are worth it for some programs only.
  virtual Outcome explore(const Graph& graph) { return run(graph, {}); }
  // Of the edges reached since the last call.
  virtual NewCoverage takeNewCoverage(size_t /*programSize*/) { return {}; }

  // These two go with the capabilities `runsBatches` and `runsInPython`.
  virtual std::vector<PackResult> runBatch(const std::vector<Pack>& packs);
  virtual TorchInterpreter& python();
};

#define TARGET(name) std::unique_ptr<Runner> name##Runner(const TargetSpec& spec, WorkerStatus& status);
#include "targets/targets.def"
#undef TARGET

std::unique_ptr<Runner> makeRunner(const TargetSpec& spec, WorkerStatus& status);

// For generated programs: one with an option that this release refuses, or a tensor that cannot be compared, is no
// reason to stop. Call `environment` first, so that what is wrong with the target itself is thrown there.
template <typename Run>
Outcome runOrDecline(const Run& run) {
  try {
    return run();
  } catch (const InputError& error) {
    return {Verdict::Unsupported, error.what()};
  }
}

}  // namespace tensift
