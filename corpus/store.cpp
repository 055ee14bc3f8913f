#include "corpus/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <algorithm>

#include "corpus/known.h"
#include "corpus/schema.h"
#include "graph/text.h"
#include "outcome/json.h"

namespace tensift {
namespace {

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

Json detailsOf(const Bug& bug) {
  Json details{{"bisection", bug.bisection},
               {"repro", bug.repro.source},
               {"repro_draws_inputs", bug.repro.drawsInputs},
               {"repro_is_flat", bug.repro.isFlat},
               {"repro_allows_rejection", bug.repro.allowsRejection},
               {"collect_env", bug.collectedEnvironment}};
  if (bug.repro.fails) details["repro_fails"] = *bug.repro.fails;
  if (bug.script) details.update({{"script", *bug.script}, {"operators", bug.scriptOperators}});
  return details;
}

void addDetails(Bug& bug, const Json& details) {
  bug.bisection = details.value("bisection", Bisection{});
  bug.repro = {details.value("repro", ""), details.value("repro_draws_inputs", false),
               details.value("repro_is_flat", false), details.value("repro_allows_rejection", false)};
  bug.collectedEnvironment = details.value("collect_env", "");
  if (details.contains("repro_fails")) bug.repro.fails = details["repro_fails"].get<bool>();
  if (details.contains("script")) bug.script = details["script"].get<Script>();
  bug.scriptOperators = details.value("operators", std::vector<std::string>());
}

// What came from a stranger's script must not wait for a campaign that has no sandbox.
std::string queueOf(const TargetSpec& target) { return target.options() + (target.isSandboxed ? " (sandboxed)" : ""); }

Bug bugFrom(const SQLite::Statement& row) {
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
  return bug;
}

}  // namespace

Store::Store(Workdir workdir) : workdir_(std::move(workdir)), database_(openDatabase(workdir_.store())) {}

Store::~Store() = default;

std::vector<Bug> Store::select(const std::string& condition, const std::string& parameter) const {
  std::vector<Bug> found;
  try {
    SQLite::Statement query(*database_, fmt::format("SELECT * FROM bugs WHERE {} ORDER BY rowid", condition));
    query.bind(1, parameter);
    while (query.executeStep()) found.push_back(bugFrom(query));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read the store {}: {}", workdir_.store().string(), error.what()));
  }
  return found;
}

std::vector<Bug> Store::bugs() const {
  std::vector<Bug> all = select("id != ?", "");
  std::ranges::stable_sort(all, {},
                           [](const Bug& bug) { return std::pair(findKnown(bug) != nullptr, bug.outcome.rank()); });
  return all;
}

int64_t Store::bugCount() const { return database_->execAndGet("SELECT count(*) FROM bugs").getInt64(); }

std::optional<Bug> Store::findBySignature(const std::string& signature) const {
  std::vector<Bug> found = select("signature = ?", signature);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Bug Store::findById(const std::string& id) const {
  std::vector<Bug> found = select("instr(id, ?) = 1", id);
  if (found.empty()) throw InputError(fmt::format("{} holds no bug with the id '{}'", workdir_.root().string(), id));
  if (found.size() > 1)
    throw InputError(fmt::format("'{}' starts the ids of {} bugs; give more of it", id, found.size()));
  return std::move(found.front());
}

void Store::save(const Bug& bug) {
  execute(*database_, R"(
    INSERT INTO bugs (signature, id, target, environment, outcome, graph, ops_before, repeat_rate, reduced, details)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
    ON CONFLICT (signature) DO UPDATE
    SET (target, environment, outcome, graph, ops_before, repeat_rate, reduced, details) =
        (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10))",
          bug.signature, bug.id(), toColumn(bug.target), toColumn(bug.environment), toColumn(bug.outcome),
          bug.script ? "" : printGraph(bug.graph), bug.opsBefore, bug.repeatRate, bug.reduced ? 1 : 0,
          dumpJson(detailsOf(bug)));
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
  execute(*database_, "DELETE FROM bugs WHERE signature = ?", fromSignature);
  transaction.commit();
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
