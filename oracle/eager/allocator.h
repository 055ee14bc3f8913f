#pragma once

#include <cstddef>
#include <string_view>

#include "outcome/stray_write.h"

namespace tensift {

// Gives LibTorch an allocator that fences each tensor's memory. A kernel that writes just outside would otherwise
// damage the heap, and whoever noticed that later would be blamed.
void installAllocator();

// What the memory of each new tensor holds from now on. Some kernels leave a result unwritten, and what they return
// should not depend on what ran before.
void fillNewTensorsWith(unsigned char byte);

// Whether a tensor that was freed since the last call had a broken fence.
bool takeStrayWrite();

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
