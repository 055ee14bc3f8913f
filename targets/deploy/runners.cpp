// Apart from the kinds, which the supervisor links, since a runner needs LibTorch.

#include "targets/runner.h"

namespace tensift {

std::unique_ptr<Runner> exportRunner(const TargetSpec& spec, WorkerStatus& status) { return torchRunner(spec, status); }
std::unique_ptr<Runner> aotiRunner(const TargetSpec& spec, WorkerStatus& status) { return torchRunner(spec, status); }
std::unique_ptr<Runner> onnxRunner(const TargetSpec& spec, WorkerStatus& status) { return torchRunner(spec, status); }

}  // namespace tensift
