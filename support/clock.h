#pragma once

#include <chrono>
#include <cstdint>

namespace tensift {

// Since 1970.
inline int64_t microsecondsNow() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace tensift
