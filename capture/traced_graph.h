#pragma once

#include "graph/ir/graph.h"
#include "support/json.h"

namespace tensift {

// A call's operators with their real values, or why a graph cannot hold them.
struct TracedGraph {
  std::optional<Graph> graph{};
  std::string refusal{};
};

// From what python/tensift/capture/traced_graph.py sends, and the cotangents of the script's own backward pass.
TracedGraph tracedGraph(const Json& trace, const Json& cotangents);

// A graph with only the options and contexts of a trace.
Graph tracedSettings(const Json& trace);
// Nothing if a graph cannot hold the node.
std::optional<Node> tracedNode(const Json& node);
// Like `imitate`, but large integers get a round range, whose ends are none of the user's token ids.
void disguise(Input& input, const std::vector<Cell>& cells);
// An input with memory of its own, and seeded values like the declared ones.
Input seededInput(const Json& declaration);

// From what python/tensift/worker/patterns.py sends: inputs without values, and nodes whose operands may be undefined.
std::optional<Graph> patternGraph(const Json& pattern);

}  // namespace tensift
