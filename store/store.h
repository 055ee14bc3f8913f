#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "store/bug.h"
#include "store/history.h"
#include "store/schema.h"
#include "store/workdir.h"

namespace tensift {

// The SQLite database of a work folder. Each thread opens its own.
class Store {
 public:
  // Light leaves out traces, values, the repro and the collected environment. Such a bug must not be saved.
  enum class Detail { Light, Full };

  // Creates what is missing. Refuses a file that is damaged, foreign or from a newer release, and leaves it untouched.
  explicit Store(Workdir workdir, Access access = Access::Look);
  Store(Store&& other) noexcept;
  ~Store();

  const Workdir& workdir() const { return workdir_; }

  // Under this name other stores count its hits.
  const std::string& origin() const { return origin_; }
  void setOrigin(const std::string& origin);

  // By status and priority. Then wrong results and crashes come before the lower classes, and a compiler's before
  // eager's.
  std::vector<Bug> bugs(Detail detail = Detail::Full) const;
  // Without those that are listed under another.
  std::vector<Bug> entries(Detail detail = Detail::Light) const;
  int64_t bugCount() const;
  std::optional<Bug> findBySignature(const std::string& signature) const;
  std::optional<Bug> findByIdentity(const std::string& identity, const std::string& butSignature = "") const;
  // That of the bug with this identity, or else one that no bug has. `provisional` is that of the asker's own entry.
  std::string signatureFor(const std::string& identity, const std::string& provisional = "") const;
  // Takes any unambiguous start of an id, or of a former one. Throws InputError.
  Bug findById(const std::string& id) const;

  // Adds the bug, or replaces the one with its signature, but for what the store keeps.
  void save(const Bug& bug);
  // False if no bug has that signature.
  bool countHit(const std::string& signature, int64_t hits = 1);
  // Removes one bug, and gives another its id, hits, mark and retests.
  void merge(const std::string& fromSignature, const std::string& intoSignature);
  void mark(const std::string& signature, std::string_view status, const std::string& reference);
  void addRetest(const std::string& signature, const Retest& retest);
  struct Absorbed {
    // The bug as it is here now.
    Bug bug;
    bool hasChanged = false;
  };
  // Takes in the bugs of another store, and answers for each.
  std::vector<Absorbed> absorb(const std::vector<Bug>& bugs);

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
  std::string freeSignature(const std::string& wanted, const std::string& identity) const;
  void writeWithHistory(const Bug& bug);

  Workdir workdir_;
  std::unique_ptr<SQLite::Database> database_;
  std::string origin_;
};

}  // namespace tensift
