#include "targets/torch/header_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

namespace tensift {
namespace {

struct Header {
  fs::path cache;
  fs::path file;
  uintmax_t bytes;
  time_t lastUse;
};

// Other workers add and remove files meanwhile.
std::vector<fs::path> entriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry); entry.increment(error))
    entries.push_back(*entry);
  return entries;
}

std::vector<Header> headersIn(const fs::path& caches) {
  std::vector<Header> headers;
  for (const fs::path& cache : entriesOf(caches)) {
    // Inductor names its folder after the user.
    for (const fs::path& folder : entriesOf(cache)) {
      for (const fs::path& file : entriesOf(folder / "precompiled_headers")) {
        struct stat status{};
        if ((file.extension() != ".gch" && file.extension() != ".pch") || stat(file.c_str(), &status) != 0) continue;
        headers.push_back(
            {cache, file, static_cast<uintmax_t>(status.st_size), std::max(status.st_atime, status.st_mtime)});
      }
    }
  }
  return headers;
}

bool removeUnlessHeld(const Header& header) {
  const int folder = open(header.cache.c_str(), O_RDONLY | O_CLOEXEC);
  const bool isHeld = flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  const bool isGone = !isHeld && (unlink(header.file.c_str()) == 0 || errno == ENOENT);
  close(folder);
  return isGone;
}

}  // namespace

void trimHeaders(const fs::path& caches, uintmax_t limitBytes) {
  std::vector<Header> headers = headersIn(caches);
  std::ranges::sort(headers, {}, &Header::lastUse);
  uintmax_t total = 0;
  for (const Header& header : headers) total += header.bytes;
  for (const Header& header : headers) {
    if (total <= limitBytes) return;
    if (removeUnlessHeld(header)) total -= header.bytes;
  }
}

HeaderHold::HeaderHold(const fs::path& cache) : descriptor_(open(cache.c_str(), O_RDONLY | O_CLOEXEC)) {
  flock(descriptor_, LOCK_SH);
}

HeaderHold::~HeaderHold() { close(descriptor_); }

}  // namespace tensift
