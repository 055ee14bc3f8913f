#pragma once

#include "store/case.h"
#include "support/json.h"

namespace SQLite {
class Database;
}

// A case as JSON, the form in which it rests in the store and travels between machines. Stored names may never change,
// and a new field needs a default.
namespace tensift {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Mark, at, status, reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Retest, at, release, status)

void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);
void to_json(Json& json, const Case& one);
void from_json(const Json& json, Case& one);

// In place of any with its id.
void writeRow(SQLite::Database& database, const Case& one);

}  // namespace tensift
