#pragma once

#include <memory>

#include "outcome/target_spec.h"
#include "targets/beacon.h"
#include "targets/target.h"

// The targets as they run inside a worker.
namespace tensift {

std::unique_ptr<LocalTarget> makeBuiltinTarget(const TargetSpec& spec, Beacon& beacon);

std::unique_ptr<LocalTarget> makeTorchTarget(const TargetSpec& spec, Beacon& beacon, const fs::path& scratch,
                                             bool measuresCoverage);

OperatorTables inductorTables(const TargetSpec& spec, Beacon& beacon, const fs::path& scratch);

}  // namespace tensift
