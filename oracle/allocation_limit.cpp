#include "oracle/allocation_limit.h"

#include <c10/core/CPUAllocator.h>

#include <cstdint>
#include <utility>

namespace tensift {
namespace {

thread_local size_t limit = SIZE_MAX;

struct LimitedAllocator : c10::Allocator {
  c10::Allocator* inner = c10::GetCPUAllocator();

  LimitedAllocator() { c10::SetCPUAllocator(this); }

  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK(bytes <= limit, "it needs too much memory");
    return inner->allocate(bytes);
  }
  c10::DeleterFnPtr raw_deleter() const override { return inner->raw_deleter(); }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

}  // namespace

AllocationLimit::AllocationLimit(size_t bytes) : previous_(std::exchange(limit, bytes)) {
  static LimitedAllocator installed;
}

AllocationLimit::~AllocationLimit() { limit = previous_; }

}  // namespace tensift
