#pragma once

#include "capture/judged_call.h"

namespace tensift {

// The graphs that may fail as a call did which is too large to be traced with its values, the smallest first.
std::vector<Graph> graphsOfLargeCall(const WatchedCall& call);

}  // namespace tensift
