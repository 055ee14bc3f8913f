#include "reports/markdown/bug_files.h"

#include <fmt/format.h>

#include "graph/text/text.h"
#include "reports/markdown/markdown.h"
#include "reports/repro/repro.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr std::string_view kHashesFile = ".written.json";
const BugFiles kNames{};

// By file name.
using Hashes = std::map<std::string, uint64_t>;

uint64_t hashOf(const std::string& name, const std::string& content) {
  return stableHash(fs::path(name).filename() == kNames.report ? splitReport(content).rest : content);
}

Hashes hashesOf(const Bug& bug) {
  Hashes hashes;
  for (const auto& [name, content] : filesOf(bug)) hashes[name] = hashOf(name, content);
  return hashes;
}

// With none to read, every file is the user's.
Hashes writtenIn(const fs::path& folder) {
  const Json hashes = Json::parse(readIfStillThere(folder / kHashesFile), nullptr, false);
  return hashes.is_object() ? hashes.get<Hashes>() : Hashes{};
}

// A power cut can leave a file empty.
bool isUsers(const fs::path& folder, const std::string& name, const Hashes& written) {
  if (!fs::exists(folder / name)) return false;
  if (!written.contains(name)) return true;
  const std::string content = readIfStillThere(folder / name);
  return !content.empty() && hashOf(name, content) != written.at(name);
}

void writeIfChanged(const fs::path& file, const std::string& content) {
  if (readIfStillThere(file) != content) writeFile(file, content);
}

std::string ownWordsIn(const fs::path& folder) {
  return splitReport(readIfStillThere(folder / kNames.report)).ownWords;
}

void copyOwnWords(const fs::path& from, const Bug& stored, const fs::path& to, Hashes& written) {
  const std::string theirs = ownWordsIn(from);
  const std::string ours = ownWordsIn(to);
  if (ours.find(theirs) != std::string::npos || isUsers(to, kNames.report, written)) return;
  const std::string report =
      markdownReport(stored, theirs.find(ours) == std::string::npos ? ours + "\n\n" + theirs : theirs);
  writeFile(to / kNames.report, report);
  written[kNames.report] = hashOf(kNames.report, report);
  writeFile(to / kHashesFile, dumpJson(Json(written)));
}

void writeFolder(const fs::path& folder, const Bug& bug) {
  const Hashes before = writtenIn(folder);
  auto files = filesOf(bug);
  if (const std::string words = ownWordsIn(folder); !words.empty()) files[kNames.report] = markdownReport(bug, words);
  const auto isEdited = [&](const std::string& name) {
    const bool isCurrent = files.contains(name) && readIfStillThere(folder / name) == files[name];
    return !isCurrent && isUsers(folder, name, before);
  };
  // An edited repro keeps its data.
  const auto stays = [&, keepsData = isEdited(kNames.repro)](const std::string& name) {
    return isEdited(name) ||
           (keepsData && (name.ends_with(".bin") || name == kNames.arguments) && fs::exists(folder / name));
  };
  Hashes written;
  for (const auto& [name, content] : files) {
    const std::string place = stays(name) ? (kNames.latest / name).string() : name;
    if (place != name && before.contains(name)) written[name] = before.at(name);
    if (place != name && isUsers(folder, place, before)) continue;
    writeIfChanged(folder / place, content);
    written[place] = hashOf(place, content);
  }
  std::error_code ignored;
  for (const auto& [name, hash] : before) {
    const bool isInside = !fs::path(name).is_absolute() && name.find("..") == std::string::npos;
    if (isInside && !written.contains(name) && !stays(name)) fs::remove(folder / name, ignored);
  }
  if (fs::is_empty(folder / kNames.latest, ignored)) fs::remove(folder / kNames.latest, ignored);
  writeIfChanged(folder / kHashesFile, dumpJson(Json(written)));
}

void moveAndWriteFolder(const Store& store, const Bug& bug) {
  const fs::path folder = store.workdir().bug(bug.id).folder;
  for (const std::string& former : bug.formerIds) {
    const fs::path formerFolder = store.workdir().bug(former).folder;
    if (!fs::exists(formerFolder) || store.find(former).value_or(bug).id != bug.id) continue;
    copyUsersWork(formerFolder, bug, folder);
    fs::remove_all(formerFolder);
  }
  writeFolder(folder, bug);
}

}  // namespace

std::map<std::string, std::string> filesOf(const Bug& bug) {
  PythonProgram repro = reproScript(bug);
  std::map<std::string, std::string> files = std::move(repro.dataFiles);
  if (bug.program.script() == nullptr) files[kNames.graph] = bug.program.text();
  if (const Script* script = bug.program.script(); script != nullptr && !script->privateSource.empty())
    files[kNames.privateScript] = script->privateSource;
  for (const std::string& program : bug.otherPrograms) files[fmt::format("also-{}.graph", bugId(program))] = program;
  files[kNames.repro] = std::move(repro.source);
  files[kNames.report] = markdownReport(bug);
  return files;
}

Bug writeBugFiles(const Store& store, const std::string& id) {
  Bug bug = store.findById(id);
  moveAndWriteFolder(store, bug);
  return bug;
}

std::set<std::string> writeFilesOf(const Store& store, const std::vector<Absorbed>& cases) {
  std::map<std::string, bool> hasChanged;
  for (const Absorbed& one : cases) hasChanged[one.id] |= one.hasChanged;
  std::set<std::string> changed;
  for (const Bug& bug : cases.empty() ? std::vector<Bug>() : store.bugs()) {
    const auto isAmongThem = [&](const std::string& id) { return hasChanged.contains(id); };
    if (isAmongThem(bug.id) && hasChanged[bug.id]) changed.insert(bug.entry());
    // A repeat that was never reduced gets its files when it is shown.
    const bool hasFiles = bug.reduced || bug.listedUnder.empty();
    if (hasFiles && (isAmongThem(bug.id) || std::ranges::any_of(bug.sameCause, isAmongThem)))
      moveAndWriteFolder(store, bug);
  }
  return changed;
}

void adoptBugFolders(const Store& store) {
  std::error_code ignored;
  const auto lacksHashes = [](const fs::path& folder) {
    return fs::is_directory(folder) && !fs::exists(folder / kHashesFile);
  };
  if (std::ranges::none_of(fs::directory_iterator(store.workdir().bugs(), ignored), lacksHashes)) return;
  for (const Bug& bug : store.bugs()) {
    const fs::path folder = store.workdir().bug(bug.id).folder;
    if (lacksHashes(folder)) writeFile(folder / kHashesFile, dumpJson(Json(hashesOf(bug))));
  }
}

std::string ownWordsOn(const Bug& bug, const Workdir& workdir) { return ownWordsIn(workdir.bug(bug.id).folder); }

void copyUsersWork(const fs::path& from, const Bug& stored, const fs::path& to) {
  if (!fs::is_directory(from)) return;
  const Hashes theirs = fs::exists(from / kHashesFile) ? writtenIn(from) : hashesOf(stored);
  Hashes ours = writtenIn(to);
  const bool needsData = isUsers(from, kNames.repro, theirs);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from)) {
    const std::string name = entry.path().lexically_relative(from);
    if ((entry.is_directory() && !entry.is_symlink()) || name == kHashesFile) continue;
    const bool hasHomelessWords = name == kNames.report && isUsers(to, name, ours) &&
                                  readFile(to / name).find(ownWordsIn(from)) == std::string::npos;
    if (!entry.is_symlink() && !isUsers(from, name, theirs) && !hasHomelessWords &&
        !(needsData && name.ends_with(".bin")))
      continue;
    const auto contentOf = [](const fs::path& file) {
      return fs::is_symlink(file) ? fs::read_symlink(file).string() : readIfStillThere(file);
    };
    const std::string content = contentOf(entry);
    if (fs::exists(fs::symlink_status(to / name)) && contentOf(to / name) == content) continue;
    const bool isTaken =
        isUsers(to, name, ours) || fs::is_symlink(to / name) || (name == kNames.report && !ownWordsIn(to).empty());
    const fs::path copy = isTaken ? to / ("merged-" + bugId(content)) / name : to / name;
    fs::create_directories(copy.parent_path());
    fs::remove(copy);
    fs::copy(entry, copy, fs::copy_options::copy_symlinks);
  }
  copyOwnWords(from, stored, to, ours);
}

}  // namespace tensift
