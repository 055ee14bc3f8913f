#include "store/earlier_formats.h"

#include <SQLiteCpp/SQLiteCpp.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/regex.hpp>

#include "graph/text/text.h"
#include "outcome/json.h"
#include "store/bug.h"
#include "store/identity.h"

namespace tensift {
namespace {

// `hits` counted those of all stores, and `credits` those of the others.
constexpr const char* kBugsAsRecords = R"(
  SELECT json_object('signature', signature, 'target', json(target), 'environment', json(environment),
    'outcome', json(outcome), 'graph', graph, 'ops_before', ops_before, 'repeat_rate', repeat_rate,
    'reduced', json(iif(reduced, 'true', 'false')), 'details', json(details), 'first_seen', first_seen,
    'last_seen', last_seen, 'found_at', found_at, 'mark', json(mark), 'retests', json(retests),
    'hits', json_patch(credits, json_object((SELECT origin FROM identity),
                                            nullif(hits - (SELECT coalesce(sum(value), 0) FROM json_each(credits)), 0))))
  FROM bugs ORDER BY found_at)";

// A pending finding had only the command-line options that choose its target.
TargetSpec targetChosenBy(const std::string& options) {
  static const boost::regex kOption(R"(--(\w+) (?:'((?:[^']|'\\'')*)'|(\S+)))");
  std::map<std::string, std::vector<std::string>> given;
  for (boost::sregex_iterator option(options.begin(), options.end(), kOption), end; option != end; ++option)
    given[option->str(1)].push_back(boost::replace_all_copy(option->str(2), R"('\'')", "'") + option->str(3));
  const auto take = [&](const char* name, std::string& value) {
    if (!given[name].empty()) value = given[name].back();
  };
  TargetSpec spec{
      .faults = given["fault"], .isSandboxed = options.ends_with(" (sandboxed)"), .without = given["without"]};
  take("target", spec.name);
  take("python", spec.python);
  take("torch", spec.release);
  take("backend", spec.can().runsInPython ? spec.settings.backend : spec.builtinBackend);
  take("device", spec.settings.device);
  spec.settings.imports = given["import"];
  return spec;
}

// Groups were not stored, but worked out for each listing. Any other bug was an entry, and stays one.
bool couldBeListedUnderAnother(const Bug& bug, const Json& record) {
  const bool isOfLayout = bug.outcome.mismatch &&
                          (bug.outcome.mismatch->kind == Kind::Strides || bug.outcome.mismatch->kind == Kind::Aliasing);
  return record.contains("/details/bisection/bystanders"_json_pointer) && bug.retests.empty() &&
         (!bug.bisection.cure.empty() || !bug.bisection.bystanders.empty() || bug.outcome.stage() == kEagerStage ||
          bug.cause.known != nullptr || (isOfLayout && bug.bisection.stage != "backend"));
}

}  // namespace

std::vector<Case> casesOfBugRecord(const Json& record) {
  const Json& details = record.at("details");
  Json json = record;
  json.update(details);
  json["id"] = bugId(record.at("signature").get<std::string>());
  json["program"] = details.value("script", record.at("graph"));
  if (details.contains("script")) json["program"]["operators"] = details.value("operators", Json::array());
  if (details.contains("seed")) json["provenance"] = details;
  Case bug = json;
  Bisection& found = bug.bisection;
  if (!found.culprit.empty() && bug.target.can().stopsEarly && found.stage != "cache")
    found.cure = (found.stage == "inductor_pass" ? "pass" : found.stage) + " " + found.culprit;
  bug.next = !bug.reduced ? Step::Reduce : found.stage.empty() ? Step::Explain : Step::Done;

  std::vector<Case> cases{bug};
  for (const std::string& text : details.value("other_programs", std::vector<std::string>())) {
    Case other{{.target = bug.target, .environment = bug.environment, .outcome = bug.outcome, .reduced = true}};
    other.program = parseStoredGraph(text);
    other.id = bugId(bug.id + other.program.anonymousText());
    std::tie(other.signature, other.sameAs, other.next) = std::tuple(bug.signature, bug.id, Step::Done);
    std::tie(other.firstSeen, other.lastSeen, other.foundAt) = std::tie(bug.firstSeen, bug.firstSeen, bug.foundAt);
    cases.push_back(std::move(other));
  }
  return cases;
}

void convertBugTables(SQLite::Database& database) {
  std::vector<Bug> entries;
  for (SQLite::Statement bugs(database, kBugsAsRecords); bugs.executeStep();) {
    const Json record = Json::parse(bugs.getColumn(0).getString());
    std::vector<Case> cases = casesOfBugRecord(record);
    const Bug bug{cases.front()};
    const auto entry = std::ranges::find_if(entries, [&](const Bug& one) { return areOne(one.cause, bug.cause); });
    if (entry != entries.end() && couldBeListedUnderAnother(bug, record)) cases.front().sameAs = entry->id;
    if (bug.reduced && bug.retests.empty() && !bug.mark.dismisses()) entries.push_back(bug);
    for (const Case& one : cases) writeRow(database, one);
  }
  const char* query = "SELECT target, outcome, graph, origin, strftime('%Y-%m-%dT%H:%M:%SZ') FROM pending, identity";
  for (SQLite::Statement pending(database, query); pending.executeStep();) {
    const auto column = [&](int index) { return pending.getColumn(index).getString(); };
    Case one{{.target = targetChosenBy(column(0)),
              .program = parseStoredGraph(column(2)),
              .outcome = Json::parse(column(1))}};
    one.opsBefore = one.program.length();
    one.id = bugId(column(0) + column(2));
    one.signature = signatureOf(one);
    one.hitsByOrigin[column(3)] = 1;
    one.firstSeen = one.lastSeen = column(4);
    writeRow(database, one);
  }
  database.exec("DROP TABLE bugs; DROP TABLE pending");
}

}  // namespace tensift
