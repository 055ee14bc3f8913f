#pragma once

#include <set>

#include "store/merge.h"

namespace tensift {

// A folder through which campaigns on several machines trade. Each writes under the origin of its store only. A file
// there never changes: a newer one has another name, and then the old one is removed.
class Exchange {
 public:
  explicit Exchange(const fs::path& root) : root_(fs::absolute(root)) {}

  static bool isAt(const fs::path& folder);

  // Makes the store's own part of the folder hold what it has found itself, or with `withAll` all its cases.
  void publish(const Store& store, bool withAll = false);
  // Takes in what is new since the last call. A case that another campaign is still working on is left to that one,
  // unless `takesAll`.
  std::vector<Absorbed> fetch(Store& store, bool takesAll);

 private:
  fs::path root_;
  bool hasFetched_ = false;
  // The files there that it has read or written.
  std::set<fs::path> handled_;
  // As "target/name".
  std::set<fs::path> programsOfOthers_;
};

}  // namespace tensift
