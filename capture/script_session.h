#pragma once

#include "targets/torch/interpreter.h"
#include "worker/worker_status.h"

// The worker's half of runScript in capture.h.
namespace tensift {

Json watchScript(TorchInterpreter& python, WorkerStatus& status, const Json& request);

}  // namespace tensift
