#include "triage/hit_counter.h"

#include "store/identity.h"
#include "store/priority.h"

namespace tensift {

std::string HitCounter::keyOf(const Finding& finding) {
  return signatureOf(finding) + std::string(nameOf(rankingOf(finding).priority));
}

bool HitCounter::count(const std::string& key) {
  Tally& tally = tallies_[key];
  if (std::has_single_bit(++tally.seen) || tally.id.empty()) return false;
  ++tally.unwritten;
  if (std::chrono::steady_clock::now() - lastFlush_ > std::chrono::seconds(1)) flush();
  return true;
}

void HitCounter::assign(const std::string& key, const std::string& id) { tallies_[key].id = id; }

void HitCounter::flush() {
  store_.atomically([&] {
    for (auto& [key, tally] : tallies_) {
      if (tally.unwritten > 0) store_.countHits(tally.id, std::exchange(tally.unwritten, 0));
    }
  });
  lastFlush_ = std::chrono::steady_clock::now();
}

}  // namespace tensift
