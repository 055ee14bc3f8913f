#pragma once

#include "fuzz/generators/names.h"
#include "support/json.h"
#include "targets/target_spec.h"

namespace tensift {

// What the generator's Python function has read, as far as the catalogue has the operators.
std::vector<Json> recordedPatterns(const GeneratorInfo& generator, const TargetSpec& target, uint64_t seed);

}  // namespace tensift
