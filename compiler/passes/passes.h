#pragma once

#include "compiler/context.h"
#include "compiler/guards.h"
#include "compiler/ir/loops.h"

// The steps of the pipeline in compiler.cpp, each in the file of its name.
namespace tensift::compiler {

// Its outputs are the program's, and then, if the program writes, its tensor inputs afterwards. With a backward pass,
// those inputs follow as they were at the start. For each operator that is left to the host, `opaque` gets the reason.
PrimitiveGraph decompose(const Graph& graph, const std::vector<Input>& inputs, Guards& guards,
                         std::vector<std::string>& opaque, Context& context);

// Replaces each write by a new version of its base, from which views are taken again.
void functionalize(PrimitiveGraph& graph, Context& context);
// Puts the gradients of the leaves in the place of the inputs at the start, and then on request how far from them
// another right backward pass may be. Returns what it has no derivative for, if it leaves them out.
std::string differentiate(PrimitiveGraph& graph, const Graph& source, const std::vector<Input>& inputs,
                          bool givesLeeway, Context& context);
// Through another input on its storage, which autograd does not see.
bool mayWriteToLeaf(const Graph& source, const std::vector<Input>& inputs);
// Works out what depends on no input.
void fold(PrimitiveGraph& graph, Context& context);
// Algebraic identities that hold for every value, NaN and -0.0 included.
void simplify(PrimitiveGraph& graph, Context& context);
void eliminateCommonSubexpressions(PrimitiveGraph& graph, Context& context);
// Rewrites of several primitives at once, which hold for every value too.
void combine(PrimitiveGraph& graph, Context& context);
void eliminateDeadCode(PrimitiveGraph& graph, Context& context);

// A buffer and a loop for each primitive.
LoopProgram lower(const PrimitiveGraph& graph, const Graph& source, Context& context);

// Moves loops into their readers: maps into any loop, and reductions into maps.
void fuse(LoopProgram& program, Context& context);
// Gives every access one index.
void flatten(LoopProgram& program, Context& context);
void simplifyIndices(LoopProgram& program, Context& context);
// Puts the smallest strides innermost.
void reorderLoops(LoopProgram& program, Context& context);
// Makes one range of two that every access runs through as one.
void mergeLoops(LoopProgram& program, Context& context);
// Makes one loop of independent ones with equal ranges.
void fuseSiblings(LoopProgram& program, Context& context);
void reuseBuffers(LoopProgram& program, Context& context);

}  // namespace tensift::compiler
