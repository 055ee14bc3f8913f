#pragma once

#include <string>
#include <string_view>

#include "graph/ir/graph.h"
#include "graph/text/lexer.h"

// The .graph format; docs/graph-format.md describes it.
namespace tensift {

constexpr int kGraphFormatVersion = 1;

// Any operator name passes, if it is inert. Throws GraphError.
Graph parseGraph(std::string_view text);
// Takes one that is not inert too. That can be shown, and no worker will run it.
Graph parseStoredGraph(std::string_view text);

// The canonical text. Two graphs are the same exactly when this is.
std::string printGraph(const Graph& graph);

}  // namespace tensift
