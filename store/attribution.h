#pragma once

#include "store/store.h"

namespace tensift {

// A stored case that has the cause of a new one.
struct Attribution {
  Bug match;
  Bug entry;
  // Than the entry.
  bool isGraver = false;
  bool isMilder = false;
};

// Among stored cases that fail alike, the first that `fits`, or rather one with its signature. Nothing for a case that
// is news all the same: the bug is fixed in its release, or the user has dismissed something milder.
std::optional<Attribution> attribute(const std::vector<Bug>& alike, const Case& one,
                                     const std::function<bool(const Bug& match, const Bug& entry)>& fits);
// For a finished case: it fits a finished or marked one with its cause.
std::optional<Attribution> attribute(const std::vector<Bug>& alike, const Case& one);

// Stores the case as one of that entry's. If the entry has enough that are like it, only its hits are added. Gives the
// id that they are counted under.
std::string join(Store& store, Case one, const std::string& entry);

// The times, mark, retests and former ids of another record.
void addHistory(Case& heir, const Case& other);

}  // namespace tensift
