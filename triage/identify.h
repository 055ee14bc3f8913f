#pragma once

#include "targets/supervised_target.h"

namespace tensift {

// The signature of a bug. Where the error does not identify itself, this runs the target a few times.
std::string identify(SupervisedTarget& target, const Graph& graph, const Outcome& outcome);
// That of a script, from the operators of its failing call.
std::string identify(const Outcome& outcome, const std::vector<std::string>& operators);

}  // namespace tensift
