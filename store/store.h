#pragma once

#include <functional>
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
  // Light leaves out traces, values, the repro and the collected environment. Such a case must not be saved.
  enum class Detail { Light, Full };

  // Creates what is missing. Refuses a file that is damaged, foreign or from a newer release, and leaves it untouched.
  explicit Store(Workdir workdir, Access access = Access::Look);
  Store(Store&& other) noexcept;
  ~Store();

  const Workdir& workdir() const { return workdir_; }

  // Under this name other stores count its hits.
  const std::string& origin() const { return origin_; }
  void setOrigin(const std::string& origin);

  // Also those that are not listed yet.
  std::vector<Case> cases(Detail detail = Detail::Full) const;
  // By status and priority. Then wrong results and crashes come before the lower classes, and a compiler's before
  // eager's.
  std::vector<Bug> bugs(Detail detail = Detail::Full) const;
  // Without those that are listed under another.
  std::vector<Bug> entries(Detail detail = Detail::Light) const;
  // Those that may have the cause of this failure: light, and the oldest first.
  std::vector<Bug> bugsLike(const Outcome& outcome) const;
  // By its id, or else a former one.
  std::optional<Case> find(const std::string& id) const;
  // Takes any unambiguous start of either. Throws InputError.
  Bug findById(const std::string& id) const;
  int64_t bugCount() const;
  // Of the cases that wait to be confirmed or attributed.
  int64_t pendingCount() const;

  // As a case with one hit and an id of its own.
  Case add(Finding finding);
  void put(const Case& one);
  void remove(const std::string& id);
  // Of a case as it is stored now, since others count hits and set marks meanwhile. Nothing happens if it is gone.
  void change(const std::string& id, const std::function<void(Case&)>& edit);
  // Its finding, its signature, its next step and its cause.
  void saveProgress(const Case& one);
  void countHits(const std::string& id, int64_t hits);
  // The old id leads to the new one.
  void rename(const std::string& id, const std::string& newId);
  // Removes a case, and gives another its hits and history.
  void fold(const std::string& id, const std::string& into);
  // No other writer comes in between. Calls may nest.
  void atomically(const std::function<void()>& work);

  // Of two records of one campaign, the later is kept.
  void save(const CampaignRecord& campaign);
  // The oldest first.
  std::vector<CampaignRecord> campaigns() const;

 private:
  std::vector<Case> select(const std::string& condition, const std::string& parameter, Detail detail) const;

  Workdir workdir_;
  std::unique_ptr<SQLite::Database> database_;
  std::string origin_;
};

}  // namespace tensift
