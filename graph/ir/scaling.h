#pragma once

#include "graph/ir/graph.h"

// The same operators at other sizes. Sizes are told apart by their values alone, so eager may reject the result.
namespace tensift {

// With `withMultiples` also where it is flattened with others, as a batch is with a sequence.
void replaceSize(Graph& graph, int64_t from, int64_t to, bool withMultiples);

// Units for `scaleDown`: the usual widths of an attention head, and multiples of those.
inline constexpr auto kWidthUnits = std::to_array<int64_t>({64, 32, 128, 16, 256, 8});

// Until no input has more than `mostElements`. All multiples of `unit` shrink by one factor, so that widths which are
// split, joined or reshaped into each other still fit.
void scaleDown(Graph& graph, int64_t unit, int64_t mostElements);

}  // namespace tensift
