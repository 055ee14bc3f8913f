#include "tests/helpers.h"

namespace tensift {
namespace {

class Scripts : public InFolder {};

TEST_F(Scripts, ACampaignStoresOneWithItsConstructsAndAFailingRepro) {
  const Json summary = tensift("fuzz --generators state --runs 25 --seed 1 --jobs 1 --json").json();
  EXPECT_EQ(summary["generators"]["state"]["programs"], 25);
  EXPECT_FALSE(summary["executions"].contains("builtin"));
  ASSERT_THAT(summary["bugs"], Not(IsEmpty()));
  EXPECT_EQ(summary["bugs"][0]["generator"], "state");
  EXPECT_EQ(summary["bugs"][0]["repro_fails"], true);
  EXPECT_EQ(tensift("fuzz --generators state --target builtin").status, 2);
}

}  // namespace
}  // namespace tensift
