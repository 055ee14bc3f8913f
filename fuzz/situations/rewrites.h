#pragma once

#include "fuzz/situations/situations.h"

// The rows of situations.cpp.
namespace tensift {

// steps.cpp: more operators among the program's own.
std::optional<Graph> withMadeOperand(Graph graph, const Generation& generation);
std::optional<Graph> withIdentityStep(Graph graph, const Generation& generation);
std::optional<Graph> withRelaidValue(Graph graph, const Generation& generation);
std::optional<Graph> withLaterWrite(Graph graph, const Generation& generation);

// calls.cpp: other inputs, outputs and settings.
std::optional<Graph> withOtherOutputs(Graph graph, const Generation& generation);
std::optional<Graph> withOddLayouts(Graph graph, const Generation& generation);
std::optional<Graph> withOverlappingInputs(Graph graph, const Generation& generation);
std::optional<Graph> withBackward(Graph graph, const Generation& generation);
std::optional<Graph> withOverwrittenInput(Graph graph, const Generation& generation);
std::optional<Graph> withFrozenWeights(Graph graph, const Generation& generation);
std::optional<Graph> withSubclass(Graph graph, const Generation& generation);
std::optional<Graph> withContext(Graph graph, const Generation& generation);
std::optional<Graph> withOptions(Graph graph, const Generation& generation);
std::optional<Graph> withOtherLayoutLater(Graph graph, const Generation& generation);
std::optional<Graph> withOverlapLater(Graph graph, const Generation& generation);
std::optional<Graph> withOtherNumberLater(Graph graph, const Generation& generation);

// sizes.cpp. The first puts expressions of other sizes in the place of literal ones, with the same values.
void computeSizes(Graph& graph, Random& random);
std::optional<Graph> withSymbolicSizes(Graph graph, const Generation& generation);
std::optional<Graph> withOtherSizeLater(Graph graph, const Generation& generation);

}  // namespace tensift
