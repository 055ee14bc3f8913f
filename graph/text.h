#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"
#include "graph/lexer.h"

// The .graph format; docs/graph-format.md describes it.
namespace tensift {

constexpr int kGraphFormatVersion = 1;

// Knows syntax only: any operator name passes. Throws GraphError.
Graph parseGraph(std::string_view text);

// The canonical text. Two graphs are the same exactly when this is.
std::string printGraph(const Graph& graph);

}  // namespace tensift
