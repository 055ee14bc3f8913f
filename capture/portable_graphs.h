#pragma once

#include <deque>

#include "capture/judged_call.h"

namespace tensift {

// Which of the script's own values a graph holds. It has seeded look-alikes for the others.
enum class Realism { Seeded, FewIntegers, RealInputs, RealWeights };

// The graphs that may fail as the last of these calls did, the plainest first. The others are earlier calls of the same
// compiled function.
std::vector<Graph> portableGraphs(const std::deque<WatchedCall>& calls, Realism most);

}  // namespace tensift
