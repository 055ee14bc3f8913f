#pragma once

#include <memory>

#include "outcome/target_spec.h"
#include "targets/beacon.h"
#include "targets/target.h"
#include "targets/torch_interpreter.h"

// The targets as they run inside a worker.
namespace tensift {

std::unique_ptr<LocalTarget> makeBuiltinTarget(const TargetSpec& spec, Beacon& beacon);

std::unique_ptr<LocalTarget> makeTorchTarget(TorchInterpreter& python, Beacon& beacon);

}  // namespace tensift
