#pragma once

#include "graph/script.h"
#include "targets/supervised_target.h"

namespace tensift {

// The signature of a bug. Where the error does not identify itself, this runs the target a few times.
std::string identify(SupervisedTarget& target, const Graph& graph, const Outcome& outcome);
// That of a script, from the operators of its failing call. Bugs in Python itself share their few operators, so only
// the same text is the same bug.
std::string identify(const Script& script, const Outcome& outcome, const std::vector<std::string>& operators);

}  // namespace tensift
