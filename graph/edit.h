#pragma once

#include <set>
#include <string>

#include "graph/graph.h"

// Edits that keep a graph well formed, shared by the mutators and the minimizer.
namespace tensift {

using NameSet = std::set<std::string>;

// Everything that a node reads or the graph returns.
NameSet usedNames(const Graph& graph);

// `names` and all that they are computed from.
NameSet ancestorsOf(const Graph& graph, NameSet names);

void replaceUses(Graph& graph, const std::string& from, const std::string& to);

// Returns the results that nothing uses, so that no node is dead.
void returnUnusedResults(Graph& graph);

void removeUnusedInputs(Graph& graph);

// Removes the nodes and inputs that neither an output nor a mutation depends on.
void removeDeadCode(Graph& graph);

// Names the inputs x0, x1, ... and the results v0, v1, ...
void renumber(Graph& graph);

}  // namespace tensift
