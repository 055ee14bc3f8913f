#pragma once

#include <SQLiteCpp/Database.h>

#include <memory>

#include "support/files.h"

namespace tensift {

// Opens or creates a store, and brings an older one up to this release's schema.
std::unique_ptr<SQLite::Database> openDatabase(const fs::path& path, bool checksAll);

}  // namespace tensift
