#include "store/programs.h"

#include <algorithm>
#include <ranges>

namespace tensift {

std::vector<fs::path> finishedFilesIn(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != ".tmp" && entry.is_regular_file(ignored)) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> keptPrograms(const fs::path& folder) {
  constexpr size_t kShortestHash = 16;
  std::vector<fs::path> files = finishedFilesIn(folder);
  std::erase_if(files, [](const fs::path& file) {
    const std::string name = file.filename();
    return name.size() < kShortestHash || name.find_first_not_of("0123456789abcdef") != std::string::npos;
  });
  return files;
}

bool copyProgram(const fs::path& file, const fs::path& folder) {
  if (fs::exists(folder / file.filename())) return false;
  const std::string text = readIfStillThere(file);
  if (!text.empty()) writeFile(folder / file.filename(), text);
  return !text.empty();
}

void trimCorpus(const fs::path& folder, size_t cap) {
  const std::vector<fs::path> files = keptPrograms(folder);
  if (files.size() <= cap) return;
  std::error_code ignored;
  std::vector<std::pair<uintmax_t, fs::path>> bySize;
  bySize.reserve(files.size());
  for (const fs::path& file : files) bySize.emplace_back(fs::file_size(file, ignored), file);
  std::ranges::sort(bySize);
  for (const auto& [size, file] : bySize | std::views::drop(cap)) fs::remove(file, ignored);
}

}  // namespace tensift
