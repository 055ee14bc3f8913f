#pragma once

#include "support/files.h"

namespace tensift {

// Held until this object or its process ends, however that happens. It never waits.
class FileLock {
 public:
  // Creates the file and its folders.
  explicit FileLock(const fs::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  bool isTakenByAnother() const { return isTakenByAnother_; }

 private:
  int descriptor_ = -1;
  bool isTakenByAnother_ = false;
};

}  // namespace tensift
