#pragma once

#include <deque>

#include "capture/judged_call.h"

namespace tensift {

// The graphs that may fail as the last of these calls did, the plainest first. The others are earlier calls of the same
// compiled function. Weights keep their real values only on request.
std::vector<Graph> portableGraphs(const std::deque<WatchedCall>& calls, bool keepsWeights);

}  // namespace tensift
