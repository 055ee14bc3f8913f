#include "oracle/eager/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace tensift {
namespace {

thread_local size_t limit = SIZE_MAX;
thread_local bool hasSeenStrayWrite = false;
thread_local unsigned char filling = 0;

// Beyond this, filling would make the system hand out pages that may never be used.
constexpr size_t kMaxFilledBytes = 1 << 20;

// One stands on each side of the data. Its size keeps the data aligned. As any dtype its bytes are a large number, so
// that a kernel that reads just outside is plainly wrong too; but not so large that adding to one changes nothing.
struct Fence {
  explicit Fence(size_t dataBytes) : dataBytes(dataBytes) {
    front.fill(0xc1);
    back.fill(0xc1);
  }

  bool standsAt(const char* place) const { return std::memcmp(this, place, sizeof(Fence)) == 0; }

  std::array<unsigned char, 120> front;
  size_t dataBytes;
  std::array<unsigned char, 128> back;
};

void release(void* data) {
  if (data == nullptr) return;
  char* block = static_cast<char*>(data) - sizeof(Fence);
  size_t bytes = 0;
  std::memcpy(&bytes, block + offsetof(Fence, dataBytes), sizeof(bytes));
  const Fence fence(bytes);
  hasSeenStrayWrite |= !fence.standsAt(block) || !fence.standsAt(block + sizeof(Fence) + bytes);
  c10::free_cpu(block);
}

struct FencingAllocator : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK(bytes <= std::min<size_t>(limit, PTRDIFF_MAX), "it needs too much memory");
    if (bytes == 0) return {nullptr, nullptr, release, c10::kCPU};
    char* block = static_cast<char*>(c10::alloc_cpu(bytes + (2 * sizeof(Fence))));
    char* data = block + sizeof(Fence);
    const Fence fence(bytes);
    std::memcpy(block, &fence, sizeof(Fence));
    std::memset(data, filling, std::min(bytes, kMaxFilledBytes));
    std::memcpy(data + bytes, &fence, sizeof(Fence));
    return {data, data, release, c10::kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

}  // namespace

void installAllocator() {
  static FencingAllocator allocator;
  c10::SetCPUAllocator(&allocator);
}

void fillNewTensorsWith(unsigned char byte) { filling = byte; }

bool takeStrayWrite() { return std::exchange(hasSeenStrayWrite, false); }

AllocationLimit::AllocationLimit(size_t bytes) : previous_(std::exchange(limit, bytes)) {}

AllocationLimit::~AllocationLimit() { limit = previous_; }

}  // namespace tensift
