#pragma once

#include <memory>

#include "support/file_lock.h"

// What a campaign takes up in memory and on disk.
namespace tensift {

inline constexpr uint64_t kDefaultMemoryCap = 6ULL << 30U;
inline constexpr uint64_t kLogCap = 16ULL << 20U;

// Kills each process below this one that holds more than `cap` bytes. Gives the bytes of all, this one included.
uint64_t capMemory(uint64_t cap);

uint64_t bytesOnDisk(const fs::path& folder);

// While it lives, it is the temporary folder of this process and its workers. The next one removes it if it is left
// behind. No other thread may run while it is made or destroyed.
class CampaignScratch {
 public:
  CampaignScratch();
  CampaignScratch(const CampaignScratch&) = delete;
  CampaignScratch& operator=(const CampaignScratch&) = delete;
  ~CampaignScratch();

  const fs::path& path() const { return folder_.path(); }
  void capLogs() const;

 private:
  ScratchFolder folder_;
  FileLock lock_;
};

}  // namespace tensift
