#pragma once

#include <vector>

#include "graph/ir/graph.h"

namespace tensift {

// The programs that a campaign starts from: those in examples/, since bugs cluster.
std::vector<Graph> seedPrograms();

// Programs that between them reach much of torch.compile, for a new campaign to mutate.
const std::vector<Graph>& distilledCorpus();

std::vector<Graph> embeddedGraphs(std::string_view folder);

}  // namespace tensift
