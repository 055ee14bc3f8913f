#include "store/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "graph/text/text.h"
#include "outcome/json.h"
#include "store/bug_status.h"
#include "store/causes.h"
#include "store/identity.h"
#include "store/priority.h"
#include "store/record.h"
#include "support/clock.h"

namespace tensift {
namespace {

constexpr std::string_view kLightColumns = R"(
  signature, target, environment, graph, ops_before, repeat_rate, reduced, hits, first_seen, last_seen, found_at,
  credits, mark, retests, json_replace(outcome, '$.failure.trace', '', '$.mismatch.excerpt.eager', json('[]'),
  '$.mismatch.excerpt.compiled', json('[]')) AS outcome, json_remove(details, '$.collect_env', '$.repro') AS details)";

template <typename... Parameters>
int execute(SQLite::Database& database, const char* sql, const Parameters&... parameters) {
  SQLite::Statement statement(database, sql);
  SQLite::bind(statement, parameters...);
  return statement.exec();
}

template <typename T>
T fromColumn(const SQLite::Statement& row, const char* name) {
  return Json::parse(row.getColumn(name).getString()).get<T>();
}

template <typename T>
std::string toColumn(const T& value) {
  return dumpJson(Json(value));
}

// What came from a stranger's script must not wait for a campaign that has no sandbox.
std::string queueOf(const TargetSpec& target) { return target.options() + (target.isSandboxed ? " (sandboxed)" : ""); }

int64_t totalOf(const std::map<std::string, int64_t>& hits) {
  const auto counts = hits | std::views::values;
  return std::accumulate(counts.begin(), counts.end(), int64_t{0});
}

Bug bugFrom(const SQLite::Statement& row, const std::string& origin) {
  const std::string graph = row.getColumn("graph").getString();
  Bug bug{row.getColumn("signature").getString(),
          fromColumn<TargetSpec>(row, "target"),
          fromColumn<Environment>(row, "environment"),
          graph.empty() ? Graph{} : parseStoredGraph(graph),
          fromColumn<Outcome>(row, "outcome"),
          row.getColumn("ops_before").getInt64(),
          row.getColumn("repeat_rate").getDouble(),
          row.getColumn("reduced").getInt() != 0,
          row.getColumn("hits").getInt64(),
          row.getColumn("first_seen").getString(),
          row.getColumn("last_seen").getString()};
  addDetails(bug, fromColumn<Json>(row, "details"));
  bug.hitsByOrigin = fromColumn<std::map<std::string, int64_t>>(row, "credits");
  if (const int64_t own = bug.hits - totalOf(bug.hitsByOrigin); own > 0) bug.hitsByOrigin[origin] = own;
  bug.foundAt = row.getColumn("found_at").getInt64();
  bug.mark = fromColumn<Mark>(row, "mark");
  bug.retests = fromColumn<std::set<Retest>>(row, "retests");
  return bug;
}

void write(SQLite::Database& database, const Bug& bug) {
  execute(database, R"(
    INSERT INTO bugs (signature, id, target, environment, outcome, graph, ops_before, repeat_rate, reduced, details,
                      found_at)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
    ON CONFLICT (signature) DO UPDATE
    SET (target, environment, outcome, graph, ops_before, repeat_rate, reduced, details) =
        (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10))",
          bug.signature, bug.id(), toColumn(bug.target), toColumn(bug.environment), toColumn(bug.outcome),
          bug.script ? "" : printGraph(bug.graph), bug.opsBefore, bug.repeatRate, bug.reduced ? 1 : 0,
          dumpJson(detailsOf(bug)), microsecondsNow());
}

}  // namespace

Store::Store(Workdir workdir, Access access)
    : workdir_(std::move(workdir)),
      database_(openDatabase(workdir_, access)),
      origin_(database_->execAndGet("SELECT origin FROM identity").getString()) {}

Store::Store(Store&& other) noexcept = default;

Store::~Store() = default;

std::vector<Bug> Store::select(const std::string& condition, const std::string& parameter, Detail detail) const {
  std::vector<Bug> found;
  try {
    SQLite::Statement query(*database_, fmt::format("SELECT {} FROM bugs WHERE {}",
                                                    detail == Detail::Full ? "*" : kLightColumns, condition));
    query.bind(1, parameter);
    while (query.executeStep()) found.push_back(bugFrom(query, origin_));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read the store {}: {}", workdir_.store().string(), error.what()));
  }
  return found;
}

std::vector<Bug> Store::bugs(Detail detail) const {
  std::vector<Bug> all = select("id != ?", "", detail);
  groupByCause(all);
  std::vector<std::tuple<BugStatus, bool, Priority, int, bool, int64_t, std::string, size_t>> keys;
  keys.reserve(all.size());
  for (const Bug& bug : all) {
    const bool isInEager = bug.outcome.stage() == kEagerStage;
    keys.emplace_back(statusOf(bug), bug.source.empty(), rankingOf(bug).priority, bug.outcome.rank(), isInEager,
                      bug.foundAt, bug.signature, keys.size());
  }
  std::ranges::sort(keys);
  std::vector<Bug> sorted;
  sorted.reserve(all.size());
  for (const auto& key : keys) sorted.push_back(std::move(all[std::get<size_t>(key)]));
  return sorted;
}

std::vector<Bug> Store::entries(Detail detail) const {
  std::vector<Bug> all = bugs(detail);
  std::erase_if(all, [](const Bug& bug) { return !bug.listedUnder.empty(); });
  return all;
}

int64_t Store::bugCount() const { return database_->execAndGet("SELECT count(*) FROM bugs").getInt64(); }

std::optional<Bug> Store::findBySignature(const std::string& signature) const {
  std::vector<Bug> found = select("signature = ?", signature);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::optional<Bug> Store::findByIdentity(const std::string& identity, const std::string& butSignature) const {
  if (std::optional<Bug> bug = findBySignature(identity);
      bug && identity != butSignature && identityOf(*bug) == identity)
    return bug;
  for (const Bug& bug : select("signature != ? ORDER BY found_at", butSignature, Detail::Light)) {
    if (identityOf(bug) == identity) return findBySignature(bug.signature);
  }
  return std::nullopt;
}

// An entry of an earlier release, or one that is being reduced, may hold the signature with another program.
std::string Store::freeSignature(const std::string& wanted, const std::string& identity) const {
  std::string signature = wanted;
  for (int number = 1; !select("id = ?", bugId(signature), Detail::Light).empty(); ++number)
    signature = number == 1 ? identity : fmt::format("{} ({})", identity, number);
  return signature;
}

std::string Store::signatureFor(const std::string& identity, const std::string& provisional) const {
  if (const std::optional<Bug> bug = findByIdentity(identity, provisional)) return bug->signature;
  const bool fits = provisional == identity || provisional.starts_with(identity + " (");
  return fits ? provisional : freeSignature(identity, identity);
}

Bug Store::findById(const std::string& id) const {
  std::vector<Bug> found = select("id BETWEEN ?1 AND ?1 || 'z'", id);
  if (found.empty())
    found =
        select("EXISTS (SELECT 1 FROM json_each(details, '$.former_ids') WHERE value BETWEEN ?1 AND ?1 || 'z')", id);
  if (found.empty()) throw InputError(fmt::format("{} holds no bug with the id '{}'", workdir_.root().string(), id));
  if (found.size() > 1)
    throw InputError(fmt::format("'{}' starts the ids of {} bugs; give more of it", id, found.size()));
  Bug bug = std::move(found.front());
  for (const Bug& grouped : bugs(Detail::Light)) {
    if (grouped.signature != bug.signature) continue;
    bug.listedUnder = grouped.listedUnder;
    bug.sameCause = grouped.sameCause;
  }
  return bug;
}

void Store::save(const Bug& bug) { write(*database_, bug); }

bool Store::countHit(const std::string& signature, int64_t hits) {
  return execute(*database_,
                 "UPDATE bugs SET hits = hits + ?, last_seen = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE signature = ?",
                 hits, signature) > 0;
}

void Store::writeWithHistory(const Bug& bug) {
  write(*database_, bug);
  auto credits = bug.hitsByOrigin;
  credits.erase(origin_);
  execute(*database_,
          "UPDATE bugs SET (hits, credits, first_seen, last_seen, found_at, mark, retests) = (?, ?, ?, ?, ?, ?, ?) "
          "WHERE signature = ?",
          totalOf(bug.hitsByOrigin), toColumn(credits), bug.firstSeen, bug.lastSeen, bug.foundAt, toColumn(bug.mark),
          toColumn(bug.retests), bug.signature);
}

void Store::merge(const std::string& fromSignature, const std::string& intoSignature) {
  SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
  const std::optional<Bug> from = findBySignature(fromSignature);
  std::optional<Bug> into = findBySignature(intoSignature);
  if (!from || !into) return;
  for (const auto& [origin, hits] : from->hitsByOrigin) into->hitsByOrigin[origin] += hits;
  into->firstSeen = std::min(into->firstSeen, from->firstSeen);
  into->foundAt = std::min(into->foundAt, from->foundAt);
  if (into->mark.status.empty() && from->mark.reference != into->id()) into->mark = from->mark;
  into->retests.insert(from->retests.begin(), from->retests.end());
  into->formerIds.insert(from->id());
  inherit(*into, *from);
  writeWithHistory(*into);
  execute(*database_, "DELETE FROM bugs WHERE signature = ?", fromSignature);
  transaction.commit();
}

void Store::mark(const std::string& signature, std::string_view status, const std::string& reference) {
  execute(*database_, "UPDATE bugs SET mark = ? WHERE signature = ?",
          toColumn(Mark{microsecondsNow(), std::string(status), reference}), signature);
}

void Store::addRetest(const std::string& signature, const Retest& retest) {
  execute(*database_, "UPDATE bugs SET retests = json_insert(retests, '$[#]', json(?)) WHERE signature = ?",
          toColumn(retest), signature);
}

std::vector<Store::Absorbed> Store::absorb(const std::vector<Bug>& bugs) {
  if (bugs.empty()) return {};
  SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
  // Signatures. A finding is the same in two stores if it was stored at the same moment, however far each has got.
  std::map<std::string, std::string> byIdentity;
  std::map<std::pair<std::string, int64_t>, std::string> byFinding;
  const auto index = [&](const Bug& bug) {
    byIdentity.try_emplace(identityOf(bug), bug.signature);
    for (const std::string& id : bug.formerIds) byFinding[{id, bug.foundAt}] = bug.signature;
    byFinding[{bug.id(), bug.foundAt}] = bug.signature;
  };
  std::ranges::for_each(select("id != ? ORDER BY found_at", "", Detail::Light), index);
  std::vector<Absorbed> answers;
  for (const Bug& given : bugs) {
    const std::string identity = identityOf(given);
    std::optional<Bug> own = findBySignature(given.signature);
    if (!own || identityOf(*own) != identity) {
      const auto earlier = byFinding.find({given.id(), given.foundAt});
      const bool isAlike = byIdentity.contains(identity);
      own = isAlike ? findBySignature(byIdentity[identity]) : std::nullopt;
      if (!own && earlier != byFinding.end()) own = findBySignature(earlier->second);
      if (own && own->reduced && given.reduced && !isAlike) own.reset();
    }
    Bug bug = own ? combined(*own, given) : given;
    bug.signature = own ? own->signature : freeSignature(given.signature, identity);
    if (bug.signature != given.signature) bug.formerIds.insert(given.id());
    bug.formerIds.erase(bug.id());
    const bool hasChanged = !own || Json(*own) != Json(bug);
    if (hasChanged) writeWithHistory(bug);
    index(bug);
    answers.push_back({std::move(bug), hasChanged});
  }
  transaction.commit();
  return answers;
}

void Store::setOrigin(const std::string& origin) {
  execute(*database_, "UPDATE identity SET origin = ?", origin);
  origin_ = origin;
}

void Store::save(const CampaignRecord& campaign) {
  execute(*database_, R"(
    INSERT INTO campaigns VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2
    WHERE ?2 ->> '$.samples[#-1].seconds' >= record ->> '$.samples[#-1].seconds')",
          campaign.id, toColumn(campaign));
}

std::vector<CampaignRecord> Store::campaigns() const {
  SQLite::Statement query(*database_, "SELECT record FROM campaigns ORDER BY record ->> 'started', id");
  std::vector<CampaignRecord> found;
  while (query.executeStep()) found.push_back(fromColumn<CampaignRecord>(query, "record"));
  return found;
}

void Store::absorbPending(const Store& other) {
  SQLite::Statement query(*other.database_, "SELECT target, outcome, graph FROM pending ORDER BY row");
  while (query.executeStep()) {
    execute(*database_,
            "INSERT INTO pending (target, outcome, graph) SELECT ?1, ?2, ?3 "
            "WHERE NOT EXISTS (SELECT 1 FROM pending WHERE target = ?1 AND graph = ?3)",
            query.getColumn(0).getString(), query.getColumn(1).getString(), query.getColumn(2).getString());
  }
}

PendingFinding Store::addPending(const TargetSpec& target, const Graph& graph, const Outcome& outcome) {
  execute(*database_, "INSERT INTO pending (target, outcome, graph) VALUES (?, ?, ?)", queueOf(target),
          toColumn(outcome), printGraph(graph));
  return {database_->getLastInsertRowid(), graph, outcome};
}

void Store::removePending(int64_t row) { execute(*database_, "DELETE FROM pending WHERE row = ?", row); }

std::vector<PendingFinding> Store::pending(const TargetSpec& target) const {
  SQLite::Statement query(*database_, "SELECT * FROM pending WHERE target = ? ORDER BY row");
  query.bind(1, queueOf(target));
  std::vector<PendingFinding> found;
  while (query.executeStep()) {
    found.push_back({query.getColumn("row").getInt64(), parseStoredGraph(query.getColumn("graph").getString()),
                     fromColumn<Outcome>(query, "outcome")});
  }
  return found;
}

int64_t Store::pendingCount() const { return database_->execAndGet("SELECT count(*) FROM pending").getInt64(); }

}  // namespace tensift
