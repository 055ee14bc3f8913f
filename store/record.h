#pragma once

#include "store/bug.h"
#include "support/json.h"

// A bug as JSON, the form in which it rests in the store and travels between machines. Stored names may never change,
// and a new field needs a default.
namespace tensift {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Mark, at, status, reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Retest, at, release, status)

// What has no column of its own in the store.
Json detailsOf(const Bug& bug);
void addDetails(Bug& bug, const Json& details);

void to_json(Json& json, const Bug& bug);
void from_json(const Json& json, Bug& bug);

// Takes over the former ids and the minimal programs of an entry that it replaces.
void inherit(Bug& heir, const Bug& other);

// Two entries of one bug as one. Neither their order nor doing it again changes the result.
Bug combined(const Bug& a, const Bug& b);

}  // namespace tensift
