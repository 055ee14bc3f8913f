#pragma once

#include "fuzz/builder.h"

namespace tensift {

// A new program of the parent's operators and a few others. A mutant tries one new call of an operator that has reached
// something rare, and this tries several, also on each other's results. Nothing if eager accepts none.
std::optional<Graph> regrow(const Graph& parent, Random& random, const TrialHook& onTrial, const Aim& aim);

}  // namespace tensift
