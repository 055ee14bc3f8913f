#pragma once

#include <set>
#include <string>

#include "graph/ir/graph.h"

// Edits that keep a graph well formed, shared by the mutators and the minimizer.
namespace tensift {

using NameSet = std::set<std::string>;

// Everything that a node reads or the graph returns.
NameSet usedNames(const Graph& graph);

// `names` and all that they are computed from.
NameSet ancestorsOf(const Graph& graph, NameSet names);

// Those of the first call and of the further ones.
template <typename GraphType, typename Visit>
void forEachInput(GraphType& graph, const Visit& visit) {
  for (auto& input : graph.inputs) visit(input);
  for (auto& call : graph.furtherCalls) {
    for (auto& input : call) visit(input);
  }
}

void replaceUses(Graph& graph, const std::string& from, const std::string& to);

// Returns the results that nothing uses, so that no node is dead.
void returnUnusedResults(Graph& graph);

// The inputs and functions.
void removeUnusedDeclarations(Graph& graph);

// Removes the nodes and inputs that neither an output nor a mutation depends on.
void removeDeadCode(Graph& graph);

// What is needed for these values, with no backward pass.
Graph forwardPartFor(Graph graph, std::vector<std::string> outputs);

// Keeps the rank, the order of the dimensions in memory, and the corner of any literal values, repeated if need be.
void resize(Input& input, const Shape& shape);
// Converts its literal values as a cast would, as far as the new dtype holds them.
void retype(Input& input, DType dtype);
// Keeps an input that may hold indices into a dimension of extent `from` fit for one of extent `to`.
void keepIndicesBelow(Input& input, int64_t from, int64_t to);
// Both of these, for every dimension of that extent.
void replaceExtent(Input& input, int64_t from, int64_t to);

// The same program with every long dimension cut short, which eager may reject. Nothing if it is small already.
std::optional<Graph> withSmallExtents(Graph graph);

// Writes the value of a number input into the nodes that use it.
void inlineNumber(std::vector<Node>& nodes, const Input& number);

// Names the inputs x0, x1, ... and the results v0, v1, ...
void renumber(Graph& graph);

// Of its values and functions.
void prefixNames(Graph& graph, const std::string& prefix);

}  // namespace tensift
