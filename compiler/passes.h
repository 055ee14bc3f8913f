#pragma once

#include "compiler/faults.h"
#include "compiler/loop_ir.h"
#include "compiler/primitives.h"
#include "graph/memory.h"

// The steps of the pipeline in compiler.cpp, each in the file of its name.
namespace tensift::compiler {

PrimitiveGraph decompose(const Graph& graph, const std::vector<Input>& inputs, const std::vector<Sizes>& inputShapes,
                         const FaultSet& faults);

// One loop for each primitive.
LoopProgram lower(const PrimitiveGraph& graph);

// Moves pointwise loops into their readers, and removes the loops that nothing reads any more.
void fuse(LoopProgram& program, const FaultSet& faults);

std::vector<Tensor> interpret(const LoopProgram& program, const std::vector<Input>& inputs,
                              std::span<const int64_t> symbols, const FaultSet& faults);

}  // namespace tensift::compiler
