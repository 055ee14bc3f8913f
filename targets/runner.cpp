#include "targets/runner.h"

#include "oracle/eager/eager.h"

namespace tensift {

Environment Runner::environment() { return {{"libtorch", libTorchVersion()}, {"vector_isa", libTorchVectorIsa()}}; }

std::vector<PackResult> Runner::runBatch(const std::vector<Pack>& /*packs*/) {
  throw InputError("this target runs no batches");
}

TorchInterpreter& Runner::python() { throw InputError("this target does not run in Python"); }

std::unique_ptr<Runner> makeRunner(const TargetSpec& spec, WorkerStatus& status) {
#define TARGET(id) \
  if (spec.name == #id) return id##Runner(spec, status);
#include "targets/targets.def"
#undef TARGET
  throw InputError("this build has no target " + spec.name);
}

}  // namespace tensift
