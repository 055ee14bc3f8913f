#include "tests/helpers.h"

namespace tensift {
namespace {

using Soak = InFolder;

TEST_F(Soak, ALongCampaignOnBuiltinFindsOnlyEagersBugs) {
  const Json summary = tensift("fuzz --target builtin --runs 400000 --seed 1 --jobs 1 --json").json();
  EXPECT_EQ(summary["executions"]["builtin"], 400000);
  for (const Json& bug : summary["bugs"]) EXPECT_EQ(bug.value("stage", ""), "eager") << bug << readFile(bug["graph"]);
}

}  // namespace
}  // namespace tensift
