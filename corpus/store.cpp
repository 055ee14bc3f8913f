#include "corpus/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "corpus/record.h"
#include "corpus/schema.h"
#include "corpus/standing.h"
#include "graph/text.h"
#include "outcome/json.h"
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
          graph.empty() ? Graph{} : parseGraph(graph),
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

Store::Store(Workdir workdir, Check check)
    : workdir_(std::move(workdir)),
      database_(openDatabase(workdir_.store(), check == Check::Whole)),
      origin_(database_->execAndGet("SELECT origin FROM identity").getString()) {}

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
  std::vector<std::tuple<Standing, int, bool, int64_t, std::string, size_t>> keys;
  keys.reserve(all.size());
  for (const Bug& bug : all) {
    const bool isInEager = bug.outcome.stage() == kEagerStage;
    keys.emplace_back(standingOf(bug), bug.outcome.rank(), isInEager, bug.foundAt, bug.signature, keys.size());
  }
  std::ranges::sort(keys);
  std::vector<Bug> sorted;
  sorted.reserve(all.size());
  for (const auto& key : keys) sorted.push_back(std::move(all[std::get<size_t>(key)]));
  return sorted;
}

int64_t Store::bugCount() const { return database_->execAndGet("SELECT count(*) FROM bugs").getInt64(); }

std::optional<Bug> Store::findBySignature(const std::string& signature) const {
  std::vector<Bug> found = select("signature = ?", signature);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Bug Store::findById(const std::string& id) const {
  std::vector<Bug> found = select("id BETWEEN ?1 AND ?1 || 'z'", id);
  if (found.empty()) throw InputError(fmt::format("{} holds no bug with the id '{}'", workdir_.root().string(), id));
  if (found.size() > 1)
    throw InputError(fmt::format("'{}' starts the ids of {} bugs; give more of it", id, found.size()));
  return std::move(found.front());
}

// The pragma cannot change inside a transaction.
void Store::durably(const std::function<void()>& change) {
  database_->exec("PRAGMA synchronous = FULL");
  SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
  change();
  transaction.commit();
  database_->exec("PRAGMA synchronous = NORMAL");
}

void Store::save(const Bug& bug) {
  const auto change = [&] { write(*database_, bug); };
  bug.reduced ? durably(change) : change();
}

bool Store::countHit(const std::string& signature) {
  return execute(*database_,
                 "UPDATE bugs SET hits = hits + 1, last_seen = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE signature = ?",
                 signature) > 0;
}

void Store::merge(const std::string& fromSignature, const std::string& intoSignature) {
  SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
  execute(*database_,
          "UPDATE bugs SET hits = hits + (SELECT total(hits) FROM bugs WHERE signature = ?) WHERE signature = ?",
          fromSignature, intoSignature);
  execute(*database_,
          "UPDATE bugs SET mark = coalesce((SELECT mark FROM bugs WHERE signature = ?), mark) "
          "WHERE signature = ? AND coalesce(mark ->> 'status', '') = ''",
          fromSignature, intoSignature);
  execute(*database_, "DELETE FROM bugs WHERE signature = ?", fromSignature);
  transaction.commit();
}

void Store::mark(const std::string& signature, std::string_view status, const std::string& reference) {
  durably([&] {
    execute(*database_, "UPDATE bugs SET mark = ? WHERE signature = ?",
            toColumn(Mark{microsecondsNow(), std::string(status), reference}), signature);
  });
}

void Store::addRetest(const std::string& signature, const Retest& retest) {
  execute(*database_, "UPDATE bugs SET retests = json_insert(retests, '$[#]', json(?)) WHERE signature = ?",
          toColumn(retest), signature);
}

std::vector<Bug> Store::absorb(const std::vector<Bug>& bugs) {
  std::vector<Bug> changed;
  durably([&] {
    for (const Bug& given : bugs) {
      const std::optional<Bug> own = findBySignature(given.signature);
      Bug bug = own ? combined(*own, given) : given;
      if (own && Json(*own) == Json(bug)) continue;
      write(*database_, bug);
      auto credits = bug.hitsByOrigin;
      credits.erase(origin_);
      execute(*database_,
              "UPDATE bugs SET (hits, credits, first_seen, last_seen, found_at, mark, retests) = (?, ?, ?, ?, ?, ?, ?) "
              "WHERE signature = ?",
              totalOf(bug.hitsByOrigin), toColumn(credits), bug.firstSeen, bug.lastSeen, bug.foundAt,
              toColumn(bug.mark), toColumn(bug.retests), bug.signature);
      changed.push_back(std::move(bug));
    }
  });
  return changed;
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
    found.push_back({query.getColumn("row").getInt64(), parseGraph(query.getColumn("graph").getString()),
                     fromColumn<Outcome>(query, "outcome")});
  }
  return found;
}

int64_t Store::pendingCount() const { return database_->execAndGet("SELECT count(*) FROM pending").getInt64(); }

}  // namespace tensift
