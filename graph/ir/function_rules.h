#pragma once

#include <string>

#include "graph/ir/graph.h"

namespace tensift {

// Why PyTorch could not take this as a custom operator or a branch, or nothing.
std::string findFunctionFault(const Function& function);

// Why a node does not fit the graph's functions, or nothing.
std::string findCallFault(const Node& node, const Graph& graph);

// What a custom operator or cond hands to its function.
std::vector<std::string> functionArguments(const Node& node);

}  // namespace tensift
