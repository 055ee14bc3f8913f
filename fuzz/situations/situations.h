#pragma once

#include "fuzz/generators/generator.h"

// A situation is a way to write or call a program that leaves its operators as they are: with a later write, with a
// backward pass, at other sizes. They are drawn apart from the operators, so that any generator meets any of them.
namespace tensift {

// Each gives the program in that situation, or nothing if it does not apply. Eager may reject the result.
using Rewrite = std::optional<Graph> (*)(Graph, const Generation&);

struct Situation {
  std::string_view name;
  Rewrite rewrite;
  double chance;
};

// In the order in which they are applied.
std::span<const Situation> situations();

// False if the program stays as it is: the situation does not apply, or eager or the filter rejects it.
bool putInto(const Situation& situation, Graph& graph, const Generation& generation);

// Freezing takes a weight for a constant, so a program may neither write to one nor return its memory.
bool onlyReadsWeights(const Graph& graph);

// With plain inputs and one call, and with no option or mode. Steps that a situation has added stay.
Graph withoutSituations(Graph graph);

// Draws each situation with its chance times `scale`.
void situate(Graph& graph, const Generation& generation, double scale);

}  // namespace tensift
