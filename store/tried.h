#pragma once

#include <cstdint>
#include <string>

#include "support/files.h"

namespace tensift {

// How often each feature of a program has been compiled, by its hash. The table has a fixed size, and two are merged by
// taking the larger counts, so jobs and machines may trade them in any order and any number of times.
class TriedCounts {
 public:
  unsigned of(uint32_t feature) const { return static_cast<uint8_t>(counts_[feature % kSize]); }
  void add(uint32_t feature);

  // A file that is missing, or holds no such table, adds nothing.
  void takeIn(const fs::path& file);
  // Afterwards both hold all that either did.
  void shareThrough(const fs::path& file);

 private:
  static constexpr size_t kSize = 1U << 20U;

  std::string counts_ = std::string(kSize, '\0');
};

// Adds the table in one file, if there is one, to that in another.
void mergeTried(const fs::path& from, const fs::path& into);

}  // namespace tensift
