#pragma once

#include "graph/ir/graph.h"

// Graphs come in other people's reports, so one may compute and do nothing else.
namespace tensift {

// Why a graph may not hold this operator, or this option. Empty if it may.
std::string harmIn(const Node& node);
std::string harmIn(const NamedArg& option);

}  // namespace tensift
