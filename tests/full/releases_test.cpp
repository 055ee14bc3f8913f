#include "tests/founding.h"

namespace tensift {
namespace {

TEST_F(Founding, EachFailsOnExactlyItsReleases) {
  for (const char* release : {"2.10.0", "2.12.1", "2.13.0"}) {
    for (const FoundingBug& bug : kFoundingBugs) expectRightVerdict(bug, release);
    expectRightVerdict(kOutVariantBug, release);
  }
}

TEST_F(Founding, EachIsDugUpFromThirtyOtherOperators) {
  for (const FoundingBug& bug : kFoundingBugs) expectDugUp(bug);
}

// 2.12.1 comes with a Python that has no sys.monitoring.
TEST_F(Founding, OldReleasesCanBeFuzzed) {
  for (const std::string release : {"2.8.0", "2.12.1"}) {
    const Json summary = tensift("fuzz --target torch --no-seeds --runs 10 --seed 1 --json --torch " + release).json();
    EXPECT_EQ(summary["executions"]["torch"], 10) << release;
    EXPECT_GT(summary["verdicts"]["torch"]["ok"], 0) << release;
    EXPECT_GT(summary["coverage"]["torch"], 0) << release;
  }
}

}  // namespace
}  // namespace tensift
