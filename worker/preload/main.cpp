// Preloaded in a sandbox. CUDA's driver does not start unless it can write a thread's name into /proc, and Landlock
// cannot open that for the processes to come without opening all of /proc.

#include <dlfcn.h>
#include <fnmatch.h>

// Without <cstdio>, whose own declaration this would have to match.
extern "C" void* fopen(const char* path, const char* mode) {
  const bool namesThread =
      path != nullptr && *mode == 'w' && fnmatch("/proc/self/task/*/comm", path, FNM_PATHNAME) == 0;
  return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(namesThread ? "/dev/null" : path, mode);
}
