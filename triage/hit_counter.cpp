#include "triage/hit_counter.h"

namespace tensift {

bool HitCounter::count(const std::string& identity) {
  if (!entries_.contains(identity)) {
    const std::optional<Bug> stored = store_.findByIdentity(identity);
    // Its signature may yet change.
    if (!stored || !stored->reduced) return stored && store_.countHit(stored->signature);
    entries_[identity] = {stored->signature};
  }
  ++entries_[identity].unwritten;
  if (std::chrono::steady_clock::now() - lastFlush_ > std::chrono::seconds(1)) flush();
  return true;
}

void HitCounter::flush() {
  for (auto& [identity, entry] : entries_) {
    if (entry.unwritten > 0) store_.countHit(entry.signature, std::exchange(entry.unwritten, 0));
  }
  lastFlush_ = std::chrono::steady_clock::now();
}

}  // namespace tensift
