#include "store/schema.h"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "store/earlier_formats.h"
#include "support/error.h"
#include "support/text.h"

namespace tensift {
namespace {

// "TSFT", in the header of the file.
constexpr int kApplicationId = 0x54534654;
constexpr int kBusyMilliseconds = 60'000;

// Step k takes a store from version k to k + 1. A released step never changes.
constexpr std::array kMigrations{R"(
CREATE TABLE bugs (
  signature   TEXT PRIMARY KEY,
  id          TEXT NOT NULL,
  target      TEXT NOT NULL,  -- JSON
  environment TEXT NOT NULL,  -- JSON
  outcome     TEXT NOT NULL,  -- JSON
  graph       TEXT NOT NULL,
  ops_before  INTEGER NOT NULL,
  repeat_rate REAL NOT NULL,
  reduced     INTEGER NOT NULL,
  hits        INTEGER NOT NULL DEFAULT 0,
  first_seen  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  last_seen   TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
CREATE UNIQUE INDEX bugs_by_id ON bugs (id);
CREATE TABLE pending (
  row     INTEGER PRIMARY KEY AUTOINCREMENT,
  target  TEXT NOT NULL,  -- the options that choose it
  outcome TEXT NOT NULL,  -- JSON
  graph   TEXT NOT NULL
);
)",
                                 R"(
ALTER TABLE bugs ADD COLUMN details TEXT NOT NULL DEFAULT '{}';  -- JSON: a script, the bisection, the repro
)",
                                 R"(
ALTER TABLE bugs ADD COLUMN found_at INTEGER NOT NULL DEFAULT 0;  -- orders those of one second
ALTER TABLE bugs ADD COLUMN credits TEXT NOT NULL DEFAULT '{}';   -- JSON: the part of the hits that other stores had
ALTER TABLE bugs ADD COLUMN mark TEXT NOT NULL DEFAULT '{}';      -- JSON
ALTER TABLE bugs ADD COLUMN retests TEXT NOT NULL DEFAULT '[]';   -- JSON
UPDATE bugs SET found_at = rowid;
CREATE TABLE identity (origin TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(8))));
CREATE TABLE campaigns (
  id     TEXT PRIMARY KEY,
  record TEXT NOT NULL  -- JSON
);
)",
                                 R"(
CREATE TABLE cases (
  id      TEXT PRIMARY KEY,
  symptom TEXT NOT NULL,  -- this column and the next two are only an index into the record
  step    INTEGER NOT NULL,
  same_as TEXT NOT NULL,
  record  TEXT NOT NULL   -- JSON
);
CREATE INDEX cases_by_symptom ON cases (symptom);
CREATE INDEX cases_by_step ON cases (step, same_as);
CREATE TABLE former_ids (former TEXT PRIMARY KEY, now TEXT NOT NULL);  -- an index too
)"};

int number(SQLite::Database& database, const char* query) { return database.execAndGet(query).getInt(); }

void refuseForeign(SQLite::Database& database, const fs::path& path) {
  const bool isEmpty = number(database, "SELECT count(*) FROM sqlite_schema") == 0;
  if (!isEmpty && number(database, "PRAGMA application_id") != kApplicationId) {
    throw InputError(fmt::format("{} is a database, but not a store of tensift", path.string()));
  }
  if (const int version = number(database, "PRAGMA user_version"); version > std::ssize(kMigrations)) {
    throw InputError(
        fmt::format("{} is from a newer tensift: it has schema version {}, and this release reads up to {}",
                    path.string(), version, kMigrations.size()));
  }
}

void refuseDamaged(SQLite::Database& database, const fs::path& path) {
  const std::string finding = database.execAndGet("PRAGMA quick_check(1)").getString();
  if (finding != "ok") throw InputError(fmt::format("the store {} is damaged: {}", path.string(), printable(finding)));
}

bool isCurrent(SQLite::Database& database) {
  return number(database, "PRAGMA user_version") == std::ssize(kMigrations);
}

// Each copy of a store from before origins must get the same one, or merging it again would add its hits again.
void deriveOrigin(SQLite::Database& database) {
  const std::string content =
      database.execAndGet("SELECT group_concat(signature || first_seen || last_seen || hits) FROM bugs").getString();
  if (!content.empty()) database.exec(fmt::format("UPDATE identity SET origin = '{:016x}'", stableHash(content)));
}

void migrate(SQLite::Database& database) {
  constexpr size_t kFirstWithOrigin = 3;
  constexpr size_t kFirstWithCases = 4;
  SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
  // Read again under the lock: another process may have been first.
  const size_t version = number(database, "PRAGMA user_version");
  for (size_t step = version; step < kMigrations.size(); ++step) database.exec(kMigrations[step]);
  if (version < kFirstWithOrigin) deriveOrigin(database);
  if (version < kFirstWithCases) convertBugTables(database);
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kMigrations.size()));
  transaction.commit();
}

// Earlier releases kept a write-ahead log, for which SQLite makes files beside the store even to read it.
bool restsInWalMode(const fs::path& path) {
  constexpr std::streamoff kReadVersionInHeader = 19;
  return !fs::exists(path.string() + "-wal") && std::ifstream(path).seekg(kReadVersionInHeader).get() == 2;
}

std::unique_ptr<SQLite::Database> copyInMemory(SQLite::Database& database) {
  auto copy = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
  SQLite::Backup(*copy, database).executeStep();
  return copy;
}

std::unique_ptr<SQLite::Database> openReadOnly(const fs::path& path) {
  std::string uri = "file:";
  for (const unsigned char c : path.string()) uri += c == '/' ? "/" : fmt::format("%{:02x}", c);
  auto database = std::make_unique<SQLite::Database>(uri + (restsInWalMode(path) ? "?immutable=1" : ""),
                                                     SQLite::OPEN_READONLY | SQLite::OPEN_URI, kBusyMilliseconds);
  if (database->tryExec("PRAGMA user_version") == SQLite::OK) return database;
  if (database->getExtendedErrorCode() != SQLITE_READONLY_ROLLBACK) return database;
  // Its writer was killed in a transaction. Undoing that is a write, so it is done on a copy.
  const ScratchFolder scratch;
  for (const char* ending : {"", "-journal"}) {
    const fs::path copy = scratch.path() / fmt::format("store{}", ending);
    fs::copy_file(path.string() + ending, copy);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
  }
  SQLite::Database restored((scratch.path() / "store").string(), SQLite::OPEN_READWRITE);
  return copyInMemory(restored);
}

std::unique_ptr<SQLite::Database> openOrCreate(const Workdir& workdir) {
  std::error_code error;
  fs::create_directories(workdir.root(), error);
  if (error)
    throw InputError(fmt::format("cannot use {} as a work folder: {}", workdir.root().string(), error.message()));
  return std::make_unique<SQLite::Database>(workdir.store().string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                            kBusyMilliseconds);
}

}  // namespace

std::unique_ptr<SQLite::Database> openDatabase(const Workdir& workdir, Access access) {
  const fs::path path = workdir.store();
  const bool exists = fs::exists(path);
  const bool isWritable = !exists || (canWrite(path) && canWrite(workdir.root()));
  if (access == Access::Write && !isWritable)
    throw InputError(fmt::format("the work folder {} is read-only", workdir.root().string()));
  const bool isReadOnly = access == Access::Source || !isWritable;
  if (!exists) refuseLostStore(workdir);
  try {
    auto database = isReadOnly ? openReadOnly(path) : openOrCreate(workdir);
    refuseForeign(*database, path);
    if (number(*database, "PRAGMA user_version") == 0) refuseLostStore(workdir);
    if (access != Access::Look || !isCurrent(*database)) refuseDamaged(*database, path);
    // A write-ahead log is unsafe on a shared file system. It stays for as long as an earlier release has it open.
    if (access == Access::Write) database->tryExec("PRAGMA journal_mode = DELETE");
    // So that a commit outlasts a loss of power: its journal is then gone from the folder for good.
    database->exec("PRAGMA synchronous = EXTRA");
    if (!isCurrent(*database) && isReadOnly) database = copyInMemory(*database);
    if (!isCurrent(*database)) migrate(*database);
    return database;
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& failure) {
    throw InputError(fmt::format("cannot open the store {}: {}", path.string(), failure.what()));
  }
}

void refuseLostStore(const Workdir& workdir) {
  std::error_code ignored;
  const auto folders = std::ranges::count_if(fs::directory_iterator(workdir.bugs(), ignored), [&](const auto& entry) {
    return fs::exists(BugFiles{entry.path()}.report, ignored);
  });
  if (folders == 0) return;
  throw InputError(fmt::format(
      "the store {} is empty or gone, but {} holds the files of {}. Restore it from a backup; or give each bug.graph "
      "there to minimize, or its repro.py to triage, with another --workdir",
      workdir.store().string(), workdir.bugs().string(), countOf(folders, "bug")));
}

}  // namespace tensift
