#pragma once

#include <cstdint>

#include "support/files.h"

namespace tensift {

// Inductor precompiles a header of hundreds of megabytes for each set of compiler flags, and never removes one.

// Removes precompiled headers, those read longest ago first, until the rest fit. `caches` holds a folder for each
// interpreter. A worker whose header has gone compiles without it, and the next one builds it again.
void trimHeaders(const fs::path& caches, uintmax_t limitBytes);

// Keeps trimHeaders out of one interpreter's folder. A sandboxed worker needs this: it has links to the headers there,
// and could not build one again through its link.
class HeaderHold {
 public:
  explicit HeaderHold(const fs::path& cache);
  HeaderHold(const HeaderHold&) = delete;
  HeaderHold& operator=(const HeaderHold&) = delete;
  ~HeaderHold();

 private:
  int descriptor_;
};

}  // namespace tensift
