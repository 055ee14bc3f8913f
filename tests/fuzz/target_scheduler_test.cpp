#include "fuzz/schedule/target_scheduler.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

// The share of 200 turns of a minute that the second target gets, if a turn of each yields that much.
double shareOfSecond(TargetScheduler& scheduler, const std::array<double, 2>& yields) {
  double turns = 0;
  for (int turn = 0; turn < 200; ++turn) {
    const size_t target = scheduler.choose();
    scheduler.charge(target, 60);
    scheduler.note(target, 60, yields.at(target));
    turns += static_cast<double>(target);
  }
  return turns / 200;
}

TEST(TargetScheduler, CoresGoWhereBugsAreAndNoTargetIsGivenUp) {
  TargetScheduler scheduler({1, 1});
  EXPECT_NEAR(shareOfSecond(scheduler, {0, 0}), 0.5, 0.02);
  shareOfSecond(scheduler, {0, 2});
  shareOfSecond(scheduler, {0, 2});
  EXPECT_THAT(shareOfSecond(scheduler, {0, 2}), testing::AllOf(testing::Gt(0.9), testing::Lt(1)));
  EXPECT_LT(shareOfSecond(scheduler, {2, 0}), 0.3);
}

}  // namespace
}  // namespace tensift
