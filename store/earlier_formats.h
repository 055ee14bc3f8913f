#pragma once

#include "store/record.h"

// Turns what was stored before there were cases into cases. No other code knows those forms.
namespace tensift {

// From format 1 of an exchange folder: the bug, and then its other minimal programs.
std::vector<Case> casesOfBugRecord(const Json& record);

// Moves the tables `bugs` and `pending` of schema 3 into `cases`.
void convertBugTables(SQLite::Database& database);

}  // namespace tensift
