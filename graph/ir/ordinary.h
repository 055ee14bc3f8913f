#pragma once

#include "graph/ir/graph.h"

namespace tensift {

// Ordinary inputs are those that models have: finite values of moderate size, no empty tensor, a common dtype.

inline constexpr double kLargestOrdinary = 1e4;

// What is not ordinary about the inputs and arguments, such as "an empty tensor". Empty if nothing is.
std::string edgeCaseIn(const Graph& graph);

// The same operators with each of those made ordinary, which eager may reject.
Graph withOrdinaryInputs(Graph graph);

}  // namespace tensift
