// Preloaded in a sandbox, for the harmless calls that Landlock cannot be told to allow.
// Without <cstdio>, whose declarations these would have to match, and without the C++ library, which is the user's.

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>

namespace {

int plainRename(int fromFolder, const char* from, int toFolder, const char* to) {
  return static_cast<int>(syscall(SYS_renameat2, fromFolder, from, toFolder, to, 0));
}

bool copyFile(int fromFolder, const char* from, const struct stat& status, int toFolder, const char* to) {
  const int source = openat(fromFolder, from, O_RDONLY | O_CLOEXEC);
  const int copy = openat(toFolder, to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, status.st_mode & ACCESSPERMS);
  off_t copied = 0;
  while (sendfile(copy, source, &copied, status.st_size - copied) > 0) {
  }
  close(source);
  return close(copy) == 0 && copied == status.st_size;
}

// Through a copy beside the destination, so that a reader still sees the old file or the whole new one.
bool moveByCopying(int fromFolder, const char* from, int toFolder, const char* to) {
  struct stat status{};
  if (fstatat(fromFolder, from, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) return false;
  // The kernel has accepted `to`, so it is shorter than PATH_MAX.
  std::array<char, PATH_MAX + 32> staging{};
  const char* slash = std::strrchr(to, '/');
  const size_t folderLength = slash == nullptr ? 0 : slash + 1 - to;
  std::memcpy(staging.data(), to, folderLength);
  std::to_chars(stpcpy(&staging[folderLength], ".moving."), &staging.back(), syscall(SYS_gettid));
  if (copyFile(fromFolder, from, status, toFolder, staging.data()) &&
      plainRename(toFolder, staging.data(), toFolder, to) == 0) {
    return unlinkat(fromFolder, from, 0) == 0;
  }
  unlinkat(toFolder, staging.data(), 0);
  return false;
}

}  // namespace

// CUDA's driver does not start unless it can write a thread's name into /proc, and Landlock cannot open that for the
// processes to come without opening all of /proc.
extern "C" void* fopen(const char* path, const char* mode) {
  const bool namesThread =
      path != nullptr && *mode == 'w' && fnmatch("/proc/self/task/*/comm", path, FNM_PATHNAME) == 0;
  return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(namesThread ? "/dev/null" : path, mode);
}

// Before Linux 5.19, Landlock lets no file change its folder, which is how Triton's cache stores each of its files.
extern "C" int renameat(int fromFolder, const char* from, int toFolder, const char* to) {
  if (plainRename(fromFolder, from, toFolder, to) == 0) return 0;
  if (errno != EXDEV) return -1;
  if (moveByCopying(fromFolder, from, toFolder, to)) return 0;
  errno = EXDEV;
  return -1;
}

extern "C" int rename(const char* from, const char* to) { return renameat(AT_FDCWD, from, AT_FDCWD, to); }
