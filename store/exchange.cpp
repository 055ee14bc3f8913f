#include "store/exchange.h"

#include <fmt/format.h>

#include "store/earlier_formats.h"
#include "store/programs.h"
#include "store/record.h"
#include "store/tried.h"
#include "support/error.h"
#include "support/text.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

constexpr int kFormat = 2;
constexpr std::string_view kOrigins = "origins";
constexpr std::string_view kRecords = "records";
constexpr std::string_view kTried = "tried";
// Each passes on what it has taken in, so hundreds of tasks need not all read one another's.
constexpr size_t kTablesInAFetch = 4;

void keepOnly(const fs::path& folder, const std::set<fs::path>& names) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!names.contains(entry.path().filename())) fs::remove(entry, ignored);
  }
}

// Null if its writer has replaced it meanwhile.
Json recordIn(const fs::path& file) {
  const std::string text = readIfStillThere(file);
  if (text.empty()) return nullptr;
  Json record = Json::parse(text);
  if (record.at("format").get<int>() > kFormat) throw InputError("it is from a newer tensift");
  return record;
}

std::vector<Case> casesIn(const Json& record) {
  if (record.contains("bug")) return casesOfBugRecord(record["bug"]);
  return record.contains("case") ? std::vector{record["case"].get<Case>()} : std::vector<Case>();
}

}  // namespace

bool Exchange::isAt(const fs::path& folder) { return fs::is_directory(folder / kOrigins); }

void Exchange::publish(const Store& store, bool withAll) {
  const fs::path own = root_ / kOrigins / store.origin();
  std::set<fs::path> names;
  const auto put = [&](const char* kind, const Json& value) {
    const std::string text = dumpJson(Json{{"format", kFormat}, {kind, value}});
    const fs::path& name = *names.insert(fmt::format("{}-{:016x}.json", kind, stableHash(text))).first;
    if (!fs::exists(own / kRecords / name)) writeFile(own / kRecords / name, text);
  };
  for (const Case& one : store.cases()) {
    // A user's script comes with their names, folders and arguments, and other machines could not run it.
    const bool isUsers = one.program.script() != nullptr && !one.program.script()->directory.empty();
    if (!isUsers && (withAll || one.hitsByOrigin.contains(store.origin()))) put("case", one);
  }
  for (const CampaignRecord& campaign : store.campaigns()) {
    if (campaign.origin == store.origin()) put("campaign", campaign);
  }
  keepOnly(own / kRecords, names);

  for (const std::string_view target : targetNames()) {
    names.clear();
    for (const fs::path& file : finishedFilesIn(store.workdir().corpus(target))) {
      if (programsOfOthers_.contains(target / file.filename())) continue;
      names.insert(file.filename());
      if (handled_.insert(own / target / file.filename()).second) copyProgram(file, own / target);
    }
    keepOnly(own / target, names);

    const std::string tried = readIfStillThere(store.workdir().tried(target));
    if (tried.empty()) continue;
    const fs::path file = own / kTried / target / fmt::format("{:016x}", stableHash(tried));
    if (handled_.insert(file).second) writeFile(file, tried);
    keepOnly(file.parent_path(), {file.filename()});
  }
}

std::vector<Absorbed> Exchange::fetch(Store& store, bool takesAll) {
  std::vector<Case> cases;
  std::vector<fs::path> tables;
  std::error_code ignored;
  for (const fs::directory_entry& origin : fs::directory_iterator(root_ / kOrigins, ignored)) {
    const bool isOwn = origin.path().filename() == store.origin();
    // Only a task that starts again has anything to learn from itself.
    if (isOwn && hasFetched_) continue;
    for (const fs::path& file : finishedFilesIn(origin.path() / kRecords)) {
      if (!handled_.insert(file).second) continue;
      try {
        const Json record = recordIn(file);
        if (record.contains("campaign")) store.save(record["campaign"].get<CampaignRecord>());
        for (Case& one : casesIn(record)) {
          if (takesAll || isOwn || one.next == Step::Done) cases.push_back(std::move(one));
        }
      } catch (const std::exception& error) {
        throw InputError(fmt::format("cannot take in {}: {}", file.string(), error.what()));
      }
    }
    for (const std::string_view target : targetNames()) {
      for (const fs::path& file : finishedFilesIn(origin.path() / target)) {
        const bool isCopied = handled_.insert(file).second && copyProgram(file, store.workdir().corpus(target));
        if (isCopied && !isOwn) programsOfOthers_.insert(target / file.filename());
      }
      std::ranges::copy(finishedFilesIn(origin.path() / kTried / target), std::back_inserter(tables));
    }
  }
  std::erase_if(tables, [&](const fs::path& file) { return handled_.contains(file); });
  // Their names are hashes, so this is a random order.
  std::ranges::sort(tables, {}, &fs::path::filename);
  if (hasFetched_) tables.resize(std::min(tables.size(), kTablesInAFetch));
  for (const fs::path& file : tables) {
    handled_.insert(file);
    mergeTried(file, store.workdir().tried(file.parent_path().filename().string()));
  }
  hasFetched_ = true;
  return absorb(store, std::move(cases));
}

}  // namespace tensift
