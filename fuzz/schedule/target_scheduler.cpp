#include "fuzz/schedule/target_scheduler.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace tensift {
namespace {

// No target is given up, since its next bug may need a long search.
constexpr double kLeastShare = 0.05;
// Of a target's own time.
constexpr double kHalfLifeOfYield = 300;
// Of the time of all. Without it, a target that starts to yield would first have to be paid back for the whole night.
constexpr double kHalfLifeOfCharges = 4 * 3600;

}  // namespace

TargetScheduler::TargetScheduler(const std::vector<double>& expected) {
  for (const double inAnHour : expected) accounts_.push_back({inAnHour / 3600});
}

size_t TargetScheduler::choose() const {
  const double rates =
      std::transform_reduce(accounts_.begin(), accounts_.end(), 0.0, std::plus(), std::mem_fn(&Account::rate));
  const auto lead = [&](const Account& one) { return one.charged / std::max(kLeastShare, one.rate() / rates); };
  return std::ranges::min_element(accounts_, {}, lead) - accounts_.begin();
}

void TargetScheduler::charge(size_t target, double seconds) {
  for (Account& one : accounts_) one.charged *= std::exp2(-seconds / kHalfLifeOfCharges);
  accounts_[target].charged += seconds;
}

void TargetScheduler::note(size_t target, double seconds, double yield) {
  Account& one = accounts_[target];
  const double kept = std::exp2(-seconds / kHalfLifeOfYield);
  one.seconds = (one.seconds * kept) + seconds;
  one.yield = (one.yield * kept) + yield;
}

}  // namespace tensift
