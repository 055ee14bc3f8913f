#pragma once

#include "targets/beacon.h"
#include "targets/torch_interpreter.h"

// The worker's half of runScript and runFresh in capture.h.
namespace tensift {

Json watchScript(TorchInterpreter& python, Beacon& beacon, const Json& request);

Json runInFreshInterpreter(TorchInterpreter& python, const Json& request);

}  // namespace tensift
