#include "corpus/schema.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <array>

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

// Of two processes that switch at once, SQLite fails one without asking its busy handler.
void switchToWriteAheadLog(SQLite::Database& database) {
  constexpr int kPauseMilliseconds = 10;
  constexpr const char* kSwitch = "PRAGMA journal_mode = WAL";
  for (int waited = 0; waited < kBusyMilliseconds; waited += kPauseMilliseconds) {
    if (database.tryExec(kSwitch) != SQLITE_BUSY) break;
    sqlite3_sleep(kPauseMilliseconds);
  }
  database.exec(kSwitch);
}

void migrate(SQLite::Database& database) {
  switchToWriteAheadLog(database);
  SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
  // Read again under the lock: another process may have been first.
  for (size_t step = number(database, "PRAGMA user_version"); step < kMigrations.size(); ++step) {
    database.exec(kMigrations[step]);
  }
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kMigrations.size()));
  transaction.commit();
}

}  // namespace

std::unique_ptr<SQLite::Database> openDatabase(const fs::path& path, bool checksAll) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) {
    throw InputError(fmt::format("cannot use {} as a work folder: {}", path.parent_path().string(), error.message()));
  }
  try {
    auto database = std::make_unique<SQLite::Database>(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                       kBusyMilliseconds);
    refuseForeign(*database, path);
    if (checksAll || !isCurrent(*database)) refuseDamaged(*database, path);
    if (!isCurrent(*database)) migrate(*database);
    // Survives the death of any process, without a disk flush for each hit.
    database->exec("PRAGMA synchronous = NORMAL");
    return database;
  } catch (const SQLite::Exception& failure) {
    throw InputError(fmt::format("cannot open the store {}: {}", path.string(), failure.what()));
  }
}

}  // namespace tensift
