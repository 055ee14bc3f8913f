#pragma once

#include "graph/ir/graph.h"
#include "support/random.h"

namespace tensift {

inline constexpr double kInvalidRate = 0.03;

// Makes one mistake of the kind that users make, and repairs nothing: a wrong argument, dtype, size or index. Eager
// rejects most such programs, and the rest reach corners that the roles never propose.
void injectInvalidArgument(Graph& graph, Random& random);

}  // namespace tensift
