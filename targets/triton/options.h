#pragma once

#include "graph/ir/graph.h"
#include "support/random.h"

namespace tensift {

// Takes away the options that are about C++ kernels or need a real device, and adds some that choose other kernels.
void aimAtTriton(Graph& graph, Random& random);

}  // namespace tensift
