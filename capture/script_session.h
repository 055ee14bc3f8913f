#pragma once

#include "targets/beacon.h"
#include "targets/torch_interpreter.h"

// The worker's half of runScript in capture.h.
namespace tensift {

Json watchScript(TorchInterpreter& python, Beacon& beacon, const Json& request);

}  // namespace tensift
