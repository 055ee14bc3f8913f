#include "tests/reference_bugs.h"

namespace tensift {
namespace {

TEST_F(ReferenceBugs, EachFailsOnExactlyItsReleases) {
  for (const char* release : {"2.10.0", "2.12.1", "2.13.0"}) {
    for (const ReferenceBug& bug : kReferenceBugs) expectRightVerdict(bug, release);
    expectRightVerdict(kOutVariantBug, release);
  }
}

TEST_F(ReferenceBugs, EachIsDugUpFromThirtyOtherOperators) {
  for (const ReferenceBug& bug : kReferenceBugs) expectDugUp(bug);
}

class Release : public InFolder, public testing::WithParamInterface<std::string> {};

TEST_P(Release, HasEveryHookAndCanBeFuzzed) {
  const Finished campaign = tensift("fuzz --target torch --no-seeds --runs 10 --seed 1 --json --torch " + GetParam());
  ASSERT_EQ(campaign.status, 0) << campaign.err;
  EXPECT_THAT(campaign.err, Not(HasSubstr("lacks")));
  const Json summary = campaign.json();
  EXPECT_EQ(summary["executions"]["torch"], 10);
  EXPECT_GT(summary["verdicts"]["torch"]["ok"], 0);
  EXPECT_GT(summary["coverage"]["torch"], 0);
}

// Some come from PyPI, and 2.12.1 with a Python that has no sys.monitoring.
INSTANTIATE_TEST_SUITE_P(Each, Release,
                         testing::Values("2.8.0", "2.9.1", "2.10.0", "2.11.0", "2.12.1", "2.13.0", "2.14.1", "2.15.0",
                                         "2.16.0"));

}  // namespace
}  // namespace tensift
