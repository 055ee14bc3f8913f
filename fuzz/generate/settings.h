#pragma once

#include "graph/ir/graph.h"
#include "support/random.h"

namespace tensift {

// A graph with nothing but how it is to be compiled and called: options, contexts, `backward`, and empty calls.
Graph sampleSettings(Random& random);

// A mode, or about two options.
void addInductorOptions(Random& random, Graph& graph);

// Makes Inductor draw eager's random numbers if the program has a use for any, so that its results can be compared.
void shareRandomNumbers(Graph& graph);

}  // namespace tensift
