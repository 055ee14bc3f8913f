#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tensift {

namespace fs = std::filesystem;

std::string readFile(const fs::path& path);

// For a file that another process may remove. Empty if it has.
std::string readIfStillThere(const fs::path& path);

// Readers see the old content or the new, never a part. Creates the folders on the way.
void writeFile(const fs::path& path, std::string_view content);

bool canWrite(const fs::path& path);

// Throws SetupError if the disk of this temporary folder is all but full.
void requireRoom(const fs::path& folder);

// Where environments and compiler caches live.
fs::path cacheFolder();

fs::path ownExecutable();
// The folder that holds the package `tensift`, and the interpreter of tensift's own environment.
fs::path pythonPackageFolder();
fs::path ownPython();

// A new temporary folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace tensift
