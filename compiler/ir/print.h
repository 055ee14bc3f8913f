#pragma once

#include <string>

#include "compiler/ir/loops.h"
#include "graph/ir/graph.h"

// The IR for people to read. `source` names the calls.
namespace tensift::compiler {

std::string print(Expr expr);
std::string print(const PrimitiveGraph& graph, const Graph& source);
std::string print(const LoopProgram& program, const Graph& source);

}  // namespace tensift::compiler
