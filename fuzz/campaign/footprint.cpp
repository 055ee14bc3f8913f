#include "fuzz/campaign/footprint.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <vector>
#include "worker/process.h"

namespace tensift {
namespace {

constexpr std::string_view kLock = "campaign.lock";
constexpr uint64_t kBlockBytes = 512;

// Workers make and remove files all the time, so whatever is gone is passed over.
template <typename Visit>
void forEachEntry(const fs::path& folder, const Visit& visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    visit(entry->path());
}

template <typename Visit>
void forEachFile(const fs::path& folder, const Visit& visit) {
  forEachEntry(folder, [&](const fs::path& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) return;
    visit(path, status.st_blocks * kBlockBytes);
    if (S_ISDIR(status.st_mode)) forEachFile(path, visit);
  });
}

bool isOurs(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid();
}

}  // namespace

uint64_t capMemory(uint64_t cap) {
  uint64_t total = 0;
  for (const pid_t process : descendantsOf(getpid())) {
    uint64_t mapped = 0;
    uint64_t resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped >> resident;
    const uint64_t bytes = resident * getpagesize();
    total += bytes;
    if (process != getpid() && bytes > cap) kill(process, SIGKILL);
  }
  return total;
}

uint64_t bytesOnDisk(const fs::path& folder) {
  uint64_t total = 0;
  forEachFile(folder, [&](const fs::path&, uint64_t bytes) { total += bytes; });
  return total;
}

// The lock gets its name only once it is held, or another campaign might take this folder for a dead one's.
CampaignScratch::CampaignScratch() : lock_(path() / "new.lock") {
  fs::rename(path() / "new.lock", path() / kLock);
  forEachEntry(path().parent_path(), [](const fs::path& other) {
    std::error_code ignored;
    if (!other.filename().string().starts_with("tensift-") || !isOurs(other) || !fs::exists(other / kLock, ignored))
      return;
    if (!FileLock(other / kLock).isTakenByAnother()) fs::remove_all(other, ignored);
  });
  setenv("TMPDIR", path().c_str(), 1);
}

CampaignScratch::~CampaignScratch() { setenv("TMPDIR", path().parent_path().c_str(), 1); }

// Its writer goes on where it was, behind a hole that takes no room.
void CampaignScratch::capLogs() const {
  forEachFile(path(), [](const fs::path& file, uint64_t bytes) {
    std::error_code ignored;
    if (file.extension() == ".log" && bytes > kLogCap) fs::resize_file(file, 0, ignored);
  });
}

}  // namespace tensift
