#pragma once

#include "support/json.h"
#include "targets/target_spec.h"

namespace tensift {

// Those that the target's Inductor has registered, as far as the catalogue has their operators. None for another
// compiler.
std::vector<Json> rewritePatternsOf(const TargetSpec& target);

}  // namespace tensift
