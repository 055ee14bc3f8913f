#include "store/tried.h"

#include <algorithm>

namespace tensift {

void TriedCounts::add(uint32_t feature) {
  counts_[feature % kSize] = static_cast<char>(std::min<unsigned>(of(feature) + 1, UINT8_MAX));
}

void TriedCounts::takeIn(const fs::path& file) {
  const std::string other = readIfStillThere(file);
  if (other.size() != kSize) return;
  std::ranges::transform(counts_, other, counts_.begin(),
                         [](uint8_t own, uint8_t theirs) { return static_cast<char>(std::max(own, theirs)); });
}

// If another job writes at the same moment, what it has added is back at its next turn.
void TriedCounts::shareThrough(const fs::path& file) {
  takeIn(file);
  writeFile(file, counts_);
}

void mergeTried(const fs::path& from, const fs::path& into) {
  if (!fs::exists(from)) return;
  TriedCounts counts;
  counts.takeIn(from);
  counts.shareThrough(into);
}

}  // namespace tensift
