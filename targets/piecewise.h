#pragma once

#include <functional>

#include "graph/graph.h"

namespace tensift {

// The outputs of a compiled graph for its own inputs. Throws compiler::Unsupported.
using RunCompiled = std::function<std::vector<Tensor>(const Graph&)>;

// One call of a program without mutation, in which the runs of operators that the compiler takes are compiled, and
// those that it declines are left to eager, on contiguous copies. Throws EagerError if eager then rejects one.
std::vector<Tensor> runPiecewise(const Graph& graph, size_t call, const RunCompiled& runCompiled,
                                 const std::function<void()>& beforeEager);

}  // namespace tensift
