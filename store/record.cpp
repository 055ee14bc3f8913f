#include "store/record.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include "outcome/json.h"
#include "store/identity.h"

namespace tensift {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Provenance, seed, options, generator)

namespace {

// Each table of fields serves both directions.
void forEachField(auto& finding, const auto& visit) {
  visit("target", finding.target);
  visit("environment", finding.environment);
  visit("program", finding.program);
  visit("outcome", finding.outcome);
  visit("pack", finding.pack);
  visit("without", finding.without);
  visit("ops_before", finding.opsBefore);
  visit("repeat_rate", finding.repeatRate);
  visit("reduced", finding.reduced);
  visit("bisection", finding.bisection);
  visit("unlike_known", finding.isUnlikeKnown);
  visit("repro", finding.repro.source);
  visit("repro_draws_inputs", finding.repro.drawsInputs);
  visit("repro_is_flat", finding.repro.isFlat);
  visit("repro_allows_rejection", finding.repro.allowsRejection);
  visit("repro_fails", finding.repro.fails);
  visit("repro_compares_layouts", finding.repro.comparesLayouts);
  visit("repro_calls_tensift", finding.repro.callsTensift);
  visit("collect_env", finding.collectedEnvironment);
  visit("provenance", finding.provenance);
  visit("source", finding.source);
  visit("script_workaround", finding.scriptWorkaround);
}

void forEachFieldOfCase(auto& one, const auto& visit) {
  forEachField(one, visit);
  visit("id", one.id);
  visit("signature", one.signature);
  visit("next", one.next);
  visit("misses", one.misses);
  visit("same_as", one.sameAs);
  visit("hits", one.hitsByOrigin);
  visit("first_seen", one.firstSeen);
  visit("last_seen", one.lastSeen);
  visit("found_at", one.foundAt);
  visit("mark", one.mark);
  visit("retests", one.retests);
  visit("former_ids", one.formerIds);
}

auto writerTo(Json& json) {
  return [&json](const char* name, const auto& value) { json[name] = value; };
}

auto readerOf(const Json& json) {
  return [&json]<typename T>(const char* name, T& value) {
    if (!json.contains(name) || json[name].is_null()) return;
    if constexpr (requires { value.has_value(); }) {
      value = json[name].get<typename T::value_type>();
    } else {
      value = json[name].get<T>();
    }
  };
}

}  // namespace

void to_json(Json& json, const Finding& finding) { forEachField(finding, writerTo(json)); }
void from_json(const Json& json, Finding& finding) { forEachField(finding, readerOf(json)); }
void to_json(Json& json, const Case& one) { forEachFieldOfCase(one, writerTo(json)); }

void from_json(const Json& json, Case& one) {
  forEachFieldOfCase(one, readerOf(json));
  // An id names a folder, and a record may come from anywhere.
  const auto isId = [](const std::string& id) {
    return !id.empty() && id.find_first_not_of("0123456789abcdef") == std::string::npos;
  };
  if (!isId(one.id) || !std::ranges::all_of(one.formerIds, isId) || !one.outcome.isBug())
    throw std::invalid_argument("a case without a sound id or a failure");
}

void writeRow(SQLite::Database& database, const Case& one) {
  SQLite::Statement statement(database, "INSERT OR REPLACE INTO cases VALUES (?, ?, ?, ?, ?)");
  SQLite::bind(statement, one.id, indexOf(one.outcome), static_cast<int>(one.next), one.sameAs, dumpJson(Json(one)));
  statement.exec();
  SQLite::Statement former(database, "INSERT OR REPLACE INTO former_ids SELECT value, ? FROM json_each(?)");
  SQLite::bind(former, one.id, Json(one.formerIds).dump());
  former.exec();
}

}  // namespace tensift
