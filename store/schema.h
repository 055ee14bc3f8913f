#pragma once

#include <memory>

#include "store/workdir.h"

namespace SQLite {
class Database;
}

namespace tensift {

enum class Access {
  // Damage shows where it is read. It does for a folder that cannot be written to.
  Look,
  // The whole is checked first.
  Write,
  // The whole is checked, and no file changes: an older store is migrated in memory.
  Source,
};

// Opens or creates a store, and brings an older one up to this release's schema.
std::unique_ptr<SQLite::Database> openDatabase(const Workdir& workdir, Access access);

// For a store that is missing or holds nothing. Throws InputError if there are bug folders beside it.
void refuseLostStore(const Workdir& workdir);

}  // namespace tensift
