#include "support/files.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/error.h"

namespace tensift {

std::string readFile(const fs::path& path) {
  if (fs::is_directory(path)) throw InputError(fmt::format("cannot read {}: it is a folder", path.string()));
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::string readIfStillThere(const fs::path& path) {
  try {
    return readFile(path);
  } catch (const InputError&) {
    if (fs::exists(path)) throw;
    return "";
  }
}

void writeFile(const fs::path& path, std::string_view content) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) throw InputError(fmt::format("cannot create {}: {}", path.parent_path().string(), error.message()));
  const fs::path staging = fmt::format("{}.{}.tmp", path.string(), syscall(SYS_gettid));
  std::ofstream file(staging, std::ios::binary);
  file << content;
  file.close();
  if (!file) {
    const std::string cause = std::strerror(errno);
    fs::remove(staging, error);
    throw SetupError(fmt::format("cannot write {}: {}", path.string(), cause));
  }
  fs::rename(staging, path);
}

bool canWrite(const fs::path& path) { return access(path.c_str(), W_OK) == 0; }

void requireRoom(const fs::path& folder) {
  constexpr uintmax_t kLeastMegabytes = 32;
  if (const uintmax_t free = fs::space(folder).available >> 20U; free < kLeastMegabytes) {
    throw SetupError(fmt::format("only {} MB are free in {}, and a worker needs {}; make room, or set TMPDIR", free,
                                 folder.string(), kLeastMegabytes));
  }
}

fs::path cacheFolder() {
  for (const auto& [variable, below] :
       {std::pair{"TENSIFT_CACHE", "."}, {"XDG_CACHE_HOME", "tensift"}, {"HOME", ".cache/tensift"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::absolute(fs::path(value) / below).lexically_normal();
  }
  throw SetupError("HOME is not set; set it, or set TENSIFT_CACHE to a folder for tensift's caches");
}

fs::path ownExecutable() { return fs::read_symlink("/proc/self/exe"); }

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "tensift-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw SetupError(fmt::format("cannot create {}: {}", pattern, std::strerror(errno)));
  }
  path_ = fs::absolute(pattern);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tensift
