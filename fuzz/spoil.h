#pragma once

#include "graph/graph.h"
#include "support/random.h"

namespace tensift {

// Makes one slip of the kind that users make, and repairs nothing: a wrong argument, dtype, size or index. Eager
// rejects most such programs, and the rest reach corners that the roles never propose.
void spoil(Graph& graph, Random& random);

}  // namespace tensift
