#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "corpus/bug.h"
#include "corpus/history.h"
#include "corpus/workdir.h"

namespace SQLite {
class Database;
}

namespace tensift {

// The SQLite database of a work folder. Each thread opens its own.
class Store {
 public:
  // Damage shows where it is read, unless the whole is checked first, as it should be before it is written to.
  enum class Check { Header, Whole };
  // Light leaves out traces, values, the repro and the collected environment. Such a bug must not be saved.
  enum class Detail { Light, Full };

  // Creates what is missing. Refuses a file that is damaged, foreign or from a newer release, and leaves it untouched.
  explicit Store(Workdir workdir, Check check = Check::Header);
  ~Store();

  const Workdir& workdir() const { return workdir_; }

  // Under this name other stores count its hits.
  const std::string& origin() const { return origin_; }
  void setOrigin(const std::string& origin);

  // By standing. Wrong results and crashes come before the lower classes, and a compiler's before eager's.
  std::vector<Bug> bugs(Detail detail = Detail::Full) const;
  int64_t bugCount() const;
  std::optional<Bug> findBySignature(const std::string& signature) const;
  // Takes any unambiguous start of an id. Throws InputError.
  Bug findById(const std::string& id) const;

  // Adds the bug, or replaces the one with its signature, but for what the store keeps. A minimal one outlasts a
  // power cut.
  void save(const Bug& bug);
  // False if no bug has that signature.
  bool countHit(const std::string& signature);
  // Removes one bug, and credits its hits to another.
  void merge(const std::string& fromSignature, const std::string& intoSignature);
  void mark(const std::string& signature, std::string_view status, const std::string& reference);
  void addRetest(const std::string& signature, const Retest& retest);
  // Takes in the bugs of another store, and gives those that are new or have changed.
  std::vector<Bug> absorb(const std::vector<Bug>& bugs);

  // Of two records of one campaign, the later is kept.
  void save(const CampaignRecord& campaign);
  // The oldest first.
  std::vector<CampaignRecord> campaigns() const;

  void absorbPending(const Store& other);
  PendingFinding addPending(const TargetSpec& target, const Graph& graph, const Outcome& outcome);
  void removePending(int64_t row);
  std::vector<PendingFinding> pending(const TargetSpec& target) const;
  int64_t pendingCount() const;

 private:
  std::vector<Bug> select(const std::string& condition, const std::string& parameter,
                          Detail detail = Detail::Full) const;
  void durably(const std::function<void()>& change);

  Workdir workdir_;
  std::unique_ptr<SQLite::Database> database_;
  std::string origin_;
};

}  // namespace tensift
