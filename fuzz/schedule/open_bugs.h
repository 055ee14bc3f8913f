#pragma once

#include "store/store.h"
#include "support/random.h"

// How a campaign stops paying for the bugs that it has found.
namespace tensift {

// That a program is run although it has all that an open bug needs. Another bug may need the same, so it is not zero.
inline constexpr double kChanceOfRepeat = 0.1;

// The minimal cases of this compiler's bugs, but for those that are fixed.
std::vector<Bug> openBugsOf(const Store& store, const TargetSpec& target);

// For one round. With cures the repeats of their bugs do not come, and what lies behind those does. The other rounds
// find further bugs in the steps that the cures skip.
class OpenBugs {
 public:
  OpenBugs(const Store& store, const TargetSpec& target, Random& random);

  // The steps to leave out.
  const std::vector<std::string>& cures() const { return cures_; }
  // Whether to pass over a program, because it would most likely repeat a bug that has no cure in this round.
  bool turnsAway(const Graph& graph, Random& random) const;

 private:
  std::vector<std::string> cures_;
  std::vector<Bug> uncured_;
};

}  // namespace tensift
