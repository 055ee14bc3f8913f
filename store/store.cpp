#include "store/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/chrono.h>
#include <sqlite3.h>

#include "store/attribution.h"
#include "store/bug_status.h"
#include "store/identity.h"
#include "store/priority.h"
#include "store/record.h"
#include "support/clock.h"
#include "support/error.h"

namespace tensift {
namespace {

constexpr std::string_view kLightRecord = R"(json_replace(json_remove(record, '$.collect_env', '$.repro'),
  '$.outcome.failure.trace', '', '$.outcome.ir', '', '$.outcome.mismatch.excerpt.eager', json('[]'),
  '$.outcome.mismatch.excerpt.compiled', json('[]')))";
const std::string kIsListed = fmt::format("step >= {}", static_cast<int>(Step::Reduce));
constexpr std::string_view kHadId = "id IN (SELECT now FROM former_ids WHERE former {})";

template <typename... Parameters>
void execute(SQLite::Database& database, const char* sql, const Parameters&... parameters) {
  SQLite::Statement statement(database, sql);
  SQLite::bind(statement, parameters...);
  statement.exec();
}

std::string timeNow() {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

auto orderOf(const Bug& bug) {
  return std::tuple(statusOf(bug), bug.source.empty(), rankingOf(bug).priority, bug.outcome.stage() == kEagerStage,
                    bug.outcome.rank());
}

}  // namespace

Store::Store(Workdir workdir, Access access)
    : workdir_(std::move(workdir)),
      database_(openDatabase(workdir_, access)),
      origin_(database_->execAndGet("SELECT origin FROM identity").getString()) {}

Store::Store(Store&& other) noexcept = default;

Store::~Store() = default;

std::vector<Case> Store::select(const std::string& condition, const std::string& parameter, Detail detail) const {
  std::vector<Case> found;
  try {
    SQLite::Statement query(*database_, fmt::format("SELECT {} FROM cases WHERE {}",
                                                    detail == Detail::Full ? "record" : kLightRecord, condition));
    query.bind(1, parameter);
    while (query.executeStep()) found.push_back(Json::parse(query.getColumn(0).getString()));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read the store {}: {}", workdir_.store().string(), error.what()));
  }
  return found;
}

std::vector<Case> Store::cases(Detail detail) const { return select("id != ?", "", detail); }

std::vector<Bug> Store::bugs(Detail detail) const {
  std::multimap<decltype(orderOf({})), Bug> sorted;
  for (Bug& bug : asBugs(select("id != ? AND " + kIsListed, "", detail))) sorted.emplace(orderOf(bug), std::move(bug));
  std::vector<Bug> all;
  for (auto& [order, bug] : sorted) all.push_back(std::move(bug));
  return all;
}

std::vector<Bug> Store::entries(Detail detail) const {
  std::vector<Bug> all = bugs(detail);
  std::erase_if(all, [](const Bug& bug) { return !bug.listedUnder.empty(); });
  return all;
}

std::vector<Bug> Store::bugsLike(const Outcome& outcome) const {
  return asBugs(select("symptom = ? AND " + kIsListed, indexOf(outcome), Detail::Light));
}

std::optional<Case> Store::find(const std::string& id) const {
  std::vector<Case> found = select("id = ?", id, Detail::Full);
  if (found.empty()) found = select(fmt::format(kHadId, "= ?"), id, Detail::Full);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Bug Store::findById(const std::string& id) const {
  constexpr std::string_view kStarts = "BETWEEN ?1 AND ?1 || 'z'";
  std::vector<Case> found = select(fmt::format("{} AND id {}", kIsListed, kStarts), id, Detail::Full);
  if (found.empty()) found = select(kIsListed + " AND " + fmt::format(kHadId, kStarts), id, Detail::Full);
  if (found.empty()) throw InputError(fmt::format("{} holds no bug with the id '{}'", workdir_.root().string(), id));
  if (found.size() > 1)
    throw InputError(fmt::format("'{}' starts the ids of {} bugs; give more of it", id, found.size()));
  std::vector<Bug> alike = bugsLike(found.front().outcome);
  const auto listed = std::ranges::find(alike, found.front().id, &Bug::id);
  // A campaign has just given it another id.
  if (listed == alike.end()) return findById(id);
  listed->finding() = found.front();
  return std::move(*listed);
}

int64_t Store::bugCount() const {
  return database_->execAndGet("SELECT count(*) FROM cases WHERE same_as = '' AND " + kIsListed).getInt64();
}

int64_t Store::pendingCount() const {
  return database_
      ->execAndGet(fmt::format("SELECT count(*) FROM cases WHERE step IN ({}, {})", static_cast<int>(Step::Confirm),
                               static_cast<int>(Step::Attribute)))
      .getInt64();
}

Case Store::add(Finding finding) {
  Case one{std::move(finding)};
  one.signature = signatureOf(one);
  one.hitsByOrigin[origin_] = 1;
  one.firstSeen = one.lastSeen = timeNow();
  atomically([&] {
    do {
      one.foundAt = microsecondsNow();
      one.id = bugId(fmt::format("{} {} {}", one.foundAt, origin_, one.signature));
    } while (!select("id = ?", one.id, Detail::Light).empty());
    put(one);
  });
  return one;
}

void Store::put(const Case& one) { writeRow(*database_, one); }

void Store::remove(const std::string& id) { execute(*database_, "DELETE FROM cases WHERE id = ?", id); }

void Store::change(const std::string& id, const std::function<void(Case&)>& edit) {
  atomically([&] {
    std::optional<Case> stored = find(id);
    if (!stored) return;
    edit(*stored);
    put(*stored);
  });
}

void Store::saveProgress(const Case& one) {
  change(one.id, [&](Case& stored) {
    stored.finding() = one;
    std::tie(stored.signature, stored.next, stored.misses, stored.sameAs) =
        std::tie(one.signature, one.next, one.misses, one.sameAs);
  });
}

void Store::countHits(const std::string& id, int64_t hits) {
  change(id, [&](Case& stored) {
    stored.hitsByOrigin[origin_] += hits;
    stored.lastSeen = timeNow();
  });
}

void Store::rename(const std::string& id, const std::string& newId) {
  change(id, [&](Case& stored) {
    remove(stored.id);
    stored.formerIds.insert(std::exchange(stored.id, newId));
  });
}

void Store::fold(const std::string& id, const std::string& into) {
  change(into, [&](Case& heir) {
    const std::optional<Case> gone = find(id);
    if (!gone || gone->id == heir.id) return;
    for (const auto& [origin, hits] : gone->hitsByOrigin) heir.hitsByOrigin[origin] += hits;
    addHistory(heir, *gone);
    if (gone->next >= Step::Reduce) heir.formerIds.insert(gone->id);
    remove(gone->id);
  });
}

void Store::atomically(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(database_->getHandle()) == 0) return work();
  SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
  work();
  transaction.commit();
}

void Store::setOrigin(const std::string& origin) {
  atomically([&] {
    for (Case& one : cases()) {
      const auto own = one.hitsByOrigin.extract(origin_);
      if (!own) continue;
      one.hitsByOrigin[origin] += own.mapped();
      put(one);
    }
    execute(*database_, "UPDATE identity SET origin = ?", origin);
  });
  origin_ = origin;
}

void Store::save(const CampaignRecord& campaign) {
  execute(*database_, R"(
    INSERT INTO campaigns VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2
    WHERE ?2 ->> '$.samples[#-1].seconds' >= record ->> '$.samples[#-1].seconds')",
          campaign.id, dumpJson(Json(campaign)));
}

std::vector<CampaignRecord> Store::campaigns() const {
  SQLite::Statement query(*database_, "SELECT record FROM campaigns ORDER BY record ->> 'started', id");
  std::vector<CampaignRecord> found;
  while (query.executeStep()) found.push_back(Json::parse(query.getColumn(0).getString()));
  return found;
}

}  // namespace tensift
