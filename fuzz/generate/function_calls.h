#pragma once

#include "fuzz/generate/builder.h"

namespace tensift {

// Writes a small function over `primary`, and calls it as a custom operator or, with a second one, through cond.
ProgramBuilder::Results growFunctionCall(ProgramBuilder& builder, const std::string& primary);

}  // namespace tensift
