#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "corpus/bug.h"
#include "corpus/workdir.h"

namespace SQLite {
class Database;
}

namespace tensift {

// The SQLite database of a work folder. Each thread opens its own.
class Store {
 public:
  // Creates what is missing. Refuses a file that is damaged, foreign or from a newer release, and leaves it untouched.
  explicit Store(Workdir workdir);
  ~Store();

  const Workdir& workdir() const { return workdir_; }

  // Known bugs last. Wrong results and crashes come before the lower classes, and then the order is that of finding.
  std::vector<Bug> bugs() const;
  int64_t bugCount() const;
  std::optional<Bug> findBySignature(const std::string& signature) const;
  // Takes any unambiguous start of an id. Throws InputError.
  Bug findById(const std::string& id) const;

  // Adds the bug, or replaces all but the hits and dates of the one with its signature.
  void save(const Bug& bug);
  // False if no bug has that signature.
  bool countHit(const std::string& signature);
  // Removes one bug, and credits its hits to another.
  void merge(const std::string& fromSignature, const std::string& intoSignature);

  PendingFinding addPending(const TargetSpec& target, const Graph& graph, const Outcome& outcome);
  void removePending(int64_t row);
  std::vector<PendingFinding> pending(const TargetSpec& target) const;
  int64_t pendingCount() const;

 private:
  std::vector<Bug> select(const std::string& condition, const std::string& parameter) const;

  Workdir workdir_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace tensift
