#pragma once

#include <vector>

#include "graph/graph.h"

namespace tensift {

// The programs that a campaign starts from: those in examples/, since bugs cluster.
std::vector<Graph> seedPrograms();

}  // namespace tensift
