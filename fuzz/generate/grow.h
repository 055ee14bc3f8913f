#pragma once

#include "fuzz/generate/builder.h"

namespace tensift {

// Adds the operator after an input that is made for it, and a conversion if it takes a sparse tensor.
ProgramBuilder::Results growOnNewInput(ProgramBuilder& builder, const Operator& op);

// Adds one operator, mostly after a recent value, and otherwise after an input that is made for it.
void growSomewhere(ProgramBuilder& builder);

}  // namespace tensift
