#pragma once

#include <sched.h>

#include <cstddef>

namespace tensift {

// For one reduction, whose candidates mostly build on one another.
inline constexpr size_t kMaxUsefulJobs = 4;

// Those that we may run on, which under a batch system are fewer than the machine has.
inline size_t usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace tensift
