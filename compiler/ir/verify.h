#pragma once

#include "compiler/ir/loops.h"

// What has to hold after every pass. Both throw InternalError.
namespace tensift::compiler {

void verify(const PrimitiveGraph& graph, bool isFunctional);
void verify(const LoopProgram& program, bool isFlat);

}  // namespace tensift::compiler
