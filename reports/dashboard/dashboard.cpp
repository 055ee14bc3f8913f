#include "reports/dashboard/dashboard.h"

#include <regex>

#include "reports/markdown/bug_files.h"
#include "reports/privacy.h"
#include "support/embedded.h"
#include "support/error.h"

namespace tensift {
namespace {

constexpr std::string_view kIndex = "index.html";
constexpr auto kAssets = std::to_array<std::string_view>({"dashboard.css", "dashboard.js"});

// Pages get published.
std::map<std::string, std::string> pageAndFilesOf(const Bug& stored) {
  const Bug bug = publicFormOf(stored);
  std::map<std::string, std::string> files = filesOf(bug);
  files.emplace(kIndex, bugPage(bug));
  return files;
}

}  // namespace

std::optional<std::string> dashboardFile(const Store& store, const std::string& path) {
  if (path == kIndex) return indexPage(store);
  if (std::ranges::count(kAssets, path) > 0) return std::string(embeddedFiles().at("reports/templates/" + path));
  static const std::regex kOfBug(R"(bugs/([0-9a-f]{8})/([\w.]{1,80}))");
  std::smatch parts;
  if (!std::regex_match(path, parts, kOfBug)) return std::nullopt;
  try {
    const auto files = pageAndFilesOf(store.findById(parts[1]));
    return files.contains(parts[2]) ? std::optional(files.at(parts[2])) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void writeDashboard(const Store& store, const fs::path& folder) {
  for (const Bug& bug : store.bugs()) {
    for (const auto& [name, content] : pageAndFilesOf(bug)) writeFile(folder / "bugs" / bug.id / name, content);
  }
  for (const std::string_view name : kAssets) writeFile(folder / name, *dashboardFile(store, std::string(name)));
  writeFile(folder / kIndex, indexPage(store));
}

}  // namespace tensift
