#pragma once

#include <linux/filter.h>

#include <vector>

#include "support/files.h"

namespace tensift {

// Whether the kernel has Landlock and seccomp, and lets us use them.
bool canSandbox();

struct Confinement {
  fs::path writable;
  // Files, and folders with all below them.
  std::vector<fs::path> readable{};
  // Folders below which only the names can be read.
  std::vector<fs::path> listable{};
  // Those of our environment that it gets.
  std::vector<std::string> variables{};
};

// Confines a process and all that it starts: no sockets, only the given files, half of the machine's memory.
class Sandbox {
 public:
  explicit Sandbox(const Confinement& confinement);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // For the calling process, for good. It does not allocate, so it may run between fork and exec.
  bool enter() const;

 private:
  void allow(const fs::path& path, uint64_t access) const;

  int ruleset_;
  std::vector<sock_filter> filter_;
  uint64_t memoryLimit_;
};

}  // namespace tensift
