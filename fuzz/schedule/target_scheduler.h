#pragma once

#include <cstddef>
#include <vector>

namespace tensift {

// Shares a campaign's cores among its targets, a turn at a time, by what each has lately yielded for its time.
class TargetScheduler {
 public:
  // For each target, the yield of an hour that is expected before any is known.
  explicit TargetScheduler(const std::vector<double>& expected);

  // The target that is furthest behind its share.
  size_t choose() const;
  // At the start of a turn, so that cores which choose at the same time do not all go to one target.
  void charge(size_t target, double seconds);
  // At its end.
  void note(size_t target, double seconds, double yield);

 private:
  struct Account {
    double expectedRate;
    // Older turns count for less in these three.
    double charged = 0;
    double seconds = 0;
    double yield = 0;

    double rate() const { return expectedRate + (seconds > 0 ? yield / seconds : 0); }
  };

  std::vector<Account> accounts_;
};

}  // namespace tensift
