#pragma once

#include <vector>

#include "support/files.h"

// A folder of programs, each named by a hash of its text. Others may add and remove files at any moment.
namespace tensift {

inline constexpr size_t kDefaultCorpusCap = 10'000;

// In order, and without files that are still being written. Empty if there is no such folder.
std::vector<fs::path> finishedFilesIn(const fs::path& folder);

// Without those that the user has put there under other names, which are never removed.
std::vector<fs::path> keptPrograms(const fs::path& folder);

// False if the target has a file of that name, or the source is gone.
bool copyProgram(const fs::path& file, const fs::path& folder);

// The largest go first: they are the slowest to run, and the least likely to be changed where it matters.
void trimCorpus(const fs::path& folder, size_t cap);

}  // namespace tensift
