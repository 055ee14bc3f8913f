#include <fmt/format.h>
#include <unistd.h>

#include "store/programs.h"
#include "targets/builtin/backends.h"
#include "targets/supervised_target.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

const std::string kCampaign = "fuzz --target builtin --jobs 1 --json ";

using Survival = InFolder;

TEST_F(Survival, OneJobWithASeedRepeatsExactly) {
  std::vector<Json> summaries;
  for (const std::string workdir : {"a", "b"}) {
    Json summary =
        tensift(fmt::format("{}--seed 5 --runs 3000 --fault roll-direction --workdir {}", kCampaign, workdir)).json();
    for (Json& bug : summary["bugs"]) bug = {bug["id"], bug["hits"], bug["seed"], readFile(bug["graph"])};
    for (const char* clock : {"seconds", "cpu_seconds", "activities"}) summary.erase(clock);
    for (Json& generator : summary["generators"]) generator.erase("cpu_seconds");
    summaries.push_back(summary);
  }
  EXPECT_EQ(summaries[0], summaries[1]);
  EXPECT_EQ(shell("diff -r a/corpus b/corpus").out, "");
}

TEST_F(Survival, TwoCampaignsShareAFolderThatIsReadMeanwhile) {
  const std::string night = "tensift " + kCampaign + "--fault roll-direction --ops roll,sin,add --runs 2000 --seed ";
  const Finished both = shell(fmt::format(
      "{0}1 >a & a=$!; {0}2 >b & b=$!; for i in $(seq 20); do tensift list || exit; done; wait $a && wait $b", night));
  ASSERT_EQ(both.status, 0) << both.err;
  const Json bugs = tensift("list --json").json();
  const auto isOfRoll = [](const Json& bug) { return bug["signature"] == "builtin mismatch (value) at roll"; };
  EXPECT_EQ(std::ranges::count_if(bugs, isOfRoll), 1);
}

TEST_F(Survival, TheCorpusIsDistilledAndCappedAndKeepsTheUsersFiles) {
  const Json first = tensift(kCampaign + "--seed 1 --runs 1000").json();
  const fs::path corpus = path("tensift-out/corpus/builtin");
  const size_t size = first["corpus"]["builtin"];
  for (const fs::path& file : keptPrograms(corpus)) writeFile(file.string() + "0", readFile(file) + "# again\n");
  writeGraph(corpus / "mine.graph", "input x f32[2]\nreturn x");
  const Json distilled = tensift(kCampaign + fmt::format("--runs 1 --max-corpus {}", 3 * size)).json();
  EXPECT_LE(distilled["corpus"]["builtin"], size + 2);
  EXPECT_GT(distilled["coverage"]["builtin"], 0.98 * first["coverage"]["builtin"].get<double>());
  tensift(kCampaign + "--runs 300 --max-corpus 20");
  EXPECT_EQ(keptPrograms(corpus).size(), 20);
  EXPECT_TRUE(fs::exists(corpus / "mine.graph"));
}

TEST_F(Survival, AWorkerThatLeaksIsReplaced) {
  const Finished result = shell(
      "tensift fuzz --target torch --backend faulty_backends:leaks --max-memory 1G --ops sin --no-seeds "
      "--jobs 1 --seed 1 --runs 60 --json");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.json()["executions"]["torch"], 60);
  EXPECT_GT(result.json()["verdicts"]["torch"]["crash"], 0);
  EXPECT_THAT(result.json()["bugs"], IsEmpty());
}

TEST_F(Survival, AWorkerThatDiesBetweenTwoRequestsIsReplaced) {
  SupervisedTarget target(generatingTarget());
  const Graph graph = graphOf("input x f32[2]\ny = neg(x)\nreturn y");
  ASSERT_EQ(target.run(graph).verdict, Verdict::Ok);
  const std::string child = fmt::format("grep -l '^[0-9]* (tensift-worker) . {} ' /proc/[0-9]*/stat", getpid());
  ASSERT_EQ(shell(fmt::format("kill -KILL $({} | cut -d/ -f3) && sleep 0.5", child)).status, 0);
  EXPECT_EQ(target.run(graph).verdict, Verdict::Ok);
}

TEST_F(Survival, ADamagedStoreIsRefusedByNameAndLeftUntouched) {
  tensift(kCampaign + "--seed 1 --runs 200 --fault roll-direction --ops roll");
  const fs::path store = path("tensift-out/tensift.db");
  constexpr size_t kPage = 4096;
  std::string bytes = readFile(store);
  bytes.replace(kPage, kPage, kPage, 'x');
  writeFile(store, bytes);
  for (const char* command : {"fuzz --runs 1", "list", "retest", "merge tensift-out --workdir other"}) {
    const Finished refused = tensift(command);
    EXPECT_EQ(refused.status, 2) << command;
    EXPECT_THAT(refused.err, HasSubstr(store.string()));
    EXPECT_EQ(readFile(store), bytes);
  }
}

}  // namespace
}  // namespace tensift
