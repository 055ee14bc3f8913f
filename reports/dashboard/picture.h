#pragma once

#include "graph/ir/graph.h"
#include "support/json.h"

namespace tensift {

// For the dashboard's template: boxes and arrows. Operators stand below each other, and each input to the left of its
// first use, so that no arrow passes behind a box.
Json pictureOf(const Graph& graph);

}  // namespace tensift
