#pragma once

#include <memory>

#include "outcome/target_spec.h"
#include "targets/beacon.h"
#include "targets/target.h"

namespace tensift {

// As it runs inside a worker.
std::unique_ptr<LocalTarget> makeBuiltinTarget(const TargetSpec& spec, Beacon& beacon);

}  // namespace tensift
