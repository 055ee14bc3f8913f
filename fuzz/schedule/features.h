#pragma once

#include <cstdint>
#include <vector>

#include "graph/ir/graph.h"

namespace tensift {

// Hashes of what a program combines: each operator with its dtypes, with the kind of each argument, with the shapes,
// layouts, values and producers of its operands, and with the program's settings. If eager rejects the program, only
// the operator with its complaint.
// It runs eager, so only a worker may ask.
std::vector<uint32_t> featuresOf(const Graph& graph);

}  // namespace tensift
