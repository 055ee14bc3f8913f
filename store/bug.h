#pragma once

#include "store/causes.h"

namespace tensift {

// A case as it is listed. One case of each cause is its entry, and the others are listed under that.
struct Bug : Case {
  // Of an entry, with those of its other cases.
  int64_t hits = 0;
  std::string listedUnder{};
  std::vector<std::string> sameCause{};
  // The minimal graphs among those.
  std::set<std::string> otherPrograms{};
  Cause cause = causeOf(*this);

  const std::string& entry() const { return listedUnder.empty() ? id : listedUnder; }
};

// Follows each case's `sameAs` to its entry. A case that the user has marked is an entry.
std::vector<Bug> asBugs(std::vector<Case> cases);

}  // namespace tensift
