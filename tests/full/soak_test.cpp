#include "tests/helpers.h"

namespace tensift {
namespace {

using Soak = InFolder;

TEST_F(Soak, TenMinutesOnBuiltinFindOnlyEagersBugs) {
  const Json summary = tensift("fuzz --target builtin --time 10m --jobs 1 --json").json();
  EXPECT_GT(summary["executions"]["builtin"], 0);
  for (const Json& bug : summary["bugs"]) EXPECT_EQ(bug.value("stage", ""), "eager") << bug << readFile(bug["graph"]);
}

}  // namespace
}  // namespace tensift
