#pragma once

#include "graph/graph.h"
#include "support/random.h"

namespace tensift {

// A graph with nothing but how it is to be compiled and called: options, contexts, `backward`, and empty calls.
Graph sampleSettings(Random& random);

}  // namespace tensift
