#pragma once

#include "support/files.h"
#include "worker/channel.h"

namespace tensift {

// Loading LibTorch takes a second, and forking it a fortieth of that. So this returns only in a fork. When that one
// dies, the first process says so on the channel and makes another. It ends with a fork that exits with 0.
void serveFromForks(const Channel& channel, const fs::path& log);

}  // namespace tensift
