#pragma once

#include <cstddef>

namespace tensift {

// While one exists, LibTorch throws instead of allocating more than `bytes` for one tensor on this thread.
class AllocationLimit {
 public:
  explicit AllocationLimit(size_t bytes);
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit();

 private:
  size_t previous_;
};

}  // namespace tensift
