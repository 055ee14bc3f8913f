#include <set>

#include "store/store.h"
#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

using Slurm = InFolder;

// Once both tasks have announced a bug, one is cancelled, and the other is preempted and starts again.
constexpr std::string_view kNight = R"sh(
set -e
mkdir local
job=$(TMPDIR=$PWD/local tensift fuzz --slurm 2 --target builtin --fault all --time 40s --json | grep -oP '"job": "\K\d+')
until [ "$(grep -ls 'New bug' tensift-out/slurm/*.log | wc -l)" = 2 ]; do sleep 0.5; done
scancel "${job}_1"
scontrol requeue "${job}_0"
while [ -n "$(squeue --noheader)" ]; do sleep 1; done
)sh";

TEST_F(Slurm, AnArrayWithACancelledAndAPreemptedTaskMergesIntoOneStore) {
  writeFile(path("night.sh"), kNight);
  const Finished night = shell(shellQuote(sourcePath("scripts/slurm-node").string()) + " timeout 600 sh night.sh");
  ASSERT_EQ(night.status, 0) << night.err;
  EXPECT_TRUE(fs::is_empty(path("local")));

  const Json bugs = tensift("merge tensift-out/exchange --json").json()["bugs"];
  std::set<std::string> signatures;
  for (const Json& bug : bugs) EXPECT_TRUE(signatures.insert(bug["signature"]).second) << bug;
  EXPECT_GE(signatures.size(), 2);
  const Finished announced = shell(
      R"(for id in $(grep -hoP 'New bug \K\w+' tensift-out/slurm/*.log); do tensift show $id >/dev/null || exit; done)");
  EXPECT_EQ(announced.status, 0) << announced.err;
  EXPECT_EQ(tensift("merge tensift-out/exchange --json").json()["bugs"], bugs);

  const std::vector<CampaignRecord> campaigns = Store(Workdir(path("tensift-out"))).campaigns();
  ASSERT_EQ(campaigns.size(), 3);
  EXPECT_THAT(campaigns.back().origin, testing::EndsWith("-0"));
}

}  // namespace
}  // namespace tensift
