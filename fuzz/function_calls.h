#pragma once

#include "fuzz/builder.h"

namespace tensift {

// Writes a small function over `lead`, and calls it as a custom operator or, with a second one, through cond.
ProgramBuilder::Results growFunctionCall(ProgramBuilder& builder, const std::string& lead);

}  // namespace tensift
