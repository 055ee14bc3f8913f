#pragma once

#include "targets/target_spec.h"

namespace tensift {

inline constexpr std::string_view kInterpreterBackend = "interpreter";
inline constexpr std::string_view kJitBackend = "jit";

// The cheapest worker that can build programs and try them.
inline TargetSpec generatingTarget() { return {.builtinBackend = std::string(kInterpreterBackend)}; }

}  // namespace tensift
