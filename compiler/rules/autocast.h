#pragma once

#include "compiler/rules/scope.h"
#include "graph/ir/graph.h"

namespace tensift::compiler {

// The node's tensors as autocast on the CPU hands them to its operator. Null if it leaves them alone.
std::optional<Scope> operandsUnderAutocast(const Node& node, const Scope& scope, DType low);

}  // namespace tensift::compiler
