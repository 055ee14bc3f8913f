#include <fmt/format.h>

#include <algorithm>

#include "store/store.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

const std::string kBlind = "fuzz --target builtin --no-seeds --jobs 1 --seed 1 --json ";

// A campaign may come across real bugs of eager too.
std::vector<Json> compilerBugs(const Json& summary) {
  std::vector<Json> bugs = summary["bugs"];
  std::erase_if(bugs, [](const Json& bug) { return bug.value("stage", "") == "eager"; });
  return bugs;
}

using Campaign = InFolder;

// A seed's course differs between processors. With few operators, any course meets the fault.
std::string operatorsAround(const std::string& fault) {
  std::string names = "add,sin,sum";
  for (const Node& node : parseGraph(readFile(sourcePath("tests/data/faults/" + fault + ".graph"))).nodes)
    names += "," + node.op;
  return names;
}

// Starts a campaign, waits until it has announced a bug, and sends it the signal.
std::string signalledCampaign(const std::string& signal) {
  return "set -m; mkdir scratch; TMPDIR=$PWD/scratch tensift fuzz --target builtin --fault roll-direction --json 2>log "
         "& "
         "for i in $(seq 3000); do grep -q 'New bug' log && break; sleep 0.1; done; kill -" +
         signal + " -$!; wait $!";
}

TEST_F(Campaign, FindsAPlantedFaultOfEachSymptomAndStoresItOnce) {
  const std::string runs = "5000";
  for (const auto& [name, verdict] :
       {std::pair("roll-direction", "mismatch"), {"constant-index", "crash"}, {"freed-output", "crash"}}) {
    const Finished result = tensift(fmt::format("{0} --fail-on-new --runs {1} --fault {2} --workdir {2} --ops {3}",
                                                kBlind, runs, name, operatorsAround(name)));
    EXPECT_EQ(result.status, 1);
    const Json summary = result.json();
    EXPECT_EQ(summary["executions"]["builtin"].dump(), runs);
    const std::vector<Json> bugs = compilerBugs(summary);
    ASSERT_EQ(bugs.size(), 1) << summary;
    const Json& bug = bugs.front();
    EXPECT_EQ(bug["verdict"], verdict);
    EXPECT_LE(bug["ops_after"], 4);
    EXPECT_GT(bug["hits"], 1);
    EXPECT_GE(summary["generators"][bug.at("generator").get<std::string>()]["bugs"], 1);
    EXPECT_EQ(tensift("run " + bug["graph"].get<std::string>()).status, 0);
  }
}

TEST_F(Campaign, FindsNothingOfOursWithoutAFault) {
  const Json summary = tensift(kBlind + "--runs 10000").json();
  for (const Json& bug : compilerBugs(summary)) ADD_FAILURE() << bug << "\n" << readFile(bug["graph"]);
  const Json& verdicts = summary["verdicts"]["builtin"];
  EXPECT_GT(verdicts["ok"], 500);
  EXPECT_GT(verdicts["ok"].get<int>() + verdicts["unsupported"].get<int>(), 9500);
  EXPECT_GT(summary["operators_used"], 400);
  EXPECT_GT(summary["cpu_seconds"], 0);
  EXPECT_GT(summary["activities"]["fuzzing"], 0);
}

TEST_F(Campaign, UsesTheGeneratorsNamedAndSaysWhatEachGave) {
  const Json generators = tensift(kBlind + "--runs 600 --generators sweep,mutants").json()["generators"];
  ASSERT_EQ(generators.size(), 2) << generators;
  EXPECT_EQ(generators["sweep"]["programs"].get<int>() + generators["mutants"]["programs"].get<int>(), 600);
  for (const Json& one : generators) EXPECT_GT(one["cpu_seconds"], 0);
  tensift("report --html pages");
  EXPECT_THAT(readFile(path("pages/index.html")),
              HasSubstr("<td>sweep<td class=\"number\">" + generators["sweep"]["programs"].dump()));
  EXPECT_THAT(tensift("fuzz --generators swep").err, HasSubstr("did you mean 'sweep'"));
  // A situation may add steps.
  const auto isShort = [](const Json& sample) {
    return parseGraph(sample["text"].get<std::string>()).nodes.size() <= 2;
  };
  const std::vector<Json> samples = tensift("generate --generators sweep --count 20 --seed 1 --json").json();
  EXPECT_GT(std::ranges::count_if(samples, isShort), 12);
}

TEST_F(Campaign, GoesOnFromItsCorpus) {
  const Json first = tensift(kBlind + "--runs 2000").json();
  const Json resumed = tensift(kBlind + "--runs 1").json();
  const Json fresh = tensift(kBlind + "--runs 1 --workdir other").json();
  EXPECT_GT(first["corpus"]["builtin"], 100);
  EXPECT_GT(resumed["coverage"]["builtin"].get<double>(), 0.98 * first["coverage"]["builtin"].get<double>());
  EXPECT_LT(fresh["coverage"]["builtin"].get<double>(), 0.8 * first["coverage"]["builtin"].get<double>());

  // A stored program kills the worker now, which must not stall the campaign.
  fs::copy(sourcePath("tests/data/faults/freed-output.graph"), path("tensift-out/corpus/builtin"));
  const Json deadly = tensift(kBlind + "--runs 20 --fault freed-output").json();
  EXPECT_EQ(deadly["executions"]["builtin"], 20);
  EXPECT_EQ(compilerBugs(deadly).size(), 1);
}

TEST_F(Campaign, KeepsNothingWithoutGuidance) {
  const Json summary = tensift(kBlind + "--runs 300 --no-guidance").json();
  EXPECT_EQ(summary["executions"]["builtin"], 300);
  EXPECT_EQ(summary["corpus"]["builtin"], 0);
}

TEST_F(Campaign, OutlivesAProgramThatCannotBeCompared) {
  writeGraph("tensift-out/corpus/builtin/vast", "input x f32[1]\ny = expand(x, [100000, 100000])\nreturn y");
  EXPECT_EQ(tensift(kBlind + "--runs 50").json()["executions"]["builtin"], 50);
}

TEST_F(Campaign, FinishesWhatWasLeftUndone) {
  const TargetSpec target{.faults = {"roll-direction"}};
  const Graph graph = graphOf("input x f32[4,5]\na = sin(x)\nb = roll(a, [-1], [1])\nreturn b");
  const Outcome outcome = runOnBuiltin(graph, target.faults);
  Store(Workdir(path("found"))).add({target, {}, graph, outcome});
  Store(Workdir(path("confirmed"))).put(finishedCase("builtin mismatch (value) at sin", {target, {}, graph, outcome}));
  for (const std::string workdir : {"found", "confirmed"}) {
    const Json summary =
        tensift(fmt::format("{} --runs 0 --fault roll-direction --workdir {}", kBlind, workdir)).json();
    ASSERT_EQ(summary["bugs"].size(), 1) << summary;
    EXPECT_EQ(summary["bugs"][0]["signature"], "builtin mismatch (value) at roll");
    EXPECT_EQ(summary["bugs"][0]["ops_after"], 1);
    EXPECT_EQ(summary["pending"], 0);
  }
}

TEST_F(Campaign, DoesNotListAFindingThatDoesNotRepeat) {
  const Graph graph = graphOf("input x f32[3]\nb = roll(x, [-1])\nreturn b");
  Store(Workdir(path("tensift-out"))).add({.program = graph, .outcome = runOnBuiltin(graph, {"roll-direction"})});
  const Json summary = tensift(kBlind + "--runs 0").json();
  EXPECT_THAT(summary["bugs"], IsEmpty());
  EXPECT_EQ(summary["unrepeatable"]["builtin"], 1);
}

TEST_F(Campaign, CtrlCKeepsEverythingAndCleansUp) {
  const Finished result = shell(signalledCampaign("INT"));
  EXPECT_EQ(result.status, 0);
  ASSERT_THAT(result.json()["bugs"], Not(IsEmpty()));
  EXPECT_EQ(tensift("list --json").json(), result.json()["bugs"]);
  EXPECT_TRUE(fs::is_empty(path("scratch")));
}

TEST_F(Campaign, AKillLosesNoAnnouncedBugAndLeavesNoWorker) {
  shell(signalledCampaign("KILL"));
  const Json bugs = tensift("list --json").json();
  ASSERT_THAT(bugs, Not(IsEmpty()));
  EXPECT_THAT(readFile(path("log")), HasSubstr(bugs[0]["id"].get<std::string>()));
  EXPECT_EQ(
      shell("for i in $(seq 100); do grep -qsa \"$PWD/scratc[h]\" /proc/*/cmdline || exit 0; sleep 0.1; done; exit 1")
          .status,
      0);
}

TEST_F(Campaign, RunsBothTargetsAndSaysWhatToTypeNext) {
  const Json summary = tensift("fuzz --runs 5 --seed 1 --json").json();
  // A third target takes part where its packages are installed.
  for (const char* target : {"builtin", "torch"}) EXPECT_EQ(summary["executions"][target], 5);
  EXPECT_FALSE(summary["executions"].contains("export"));
  EXPECT_GT(summary["coverage"]["torch"], 5000);

  const Finished timed = tensift("fuzz --time 3s");
  EXPECT_EQ(timed.status, 0);
  EXPECT_THAT(timed.out, HasSubstr("Next:\n"));
  EXPECT_THAT(timed.err, testing::ContainsRegex("left, [0-9]+ bugs? . builtin: [0-9.]+/s, coverage [0-9]+, corpus"));
  EXPECT_THAT(timed.err, Not(HasSubstr("\033")));
}

// One of the seed programs has a roll.
TEST_F(Campaign, OutlivesAnInterpreterThatDies) {
  const Json summary = shell(
                           "BACKENDS_TRIGGER=roll tensift fuzz --target torch --backend faulty_backends:segfaults "
                           "--jobs 1 --seed 1 --runs 10 --json")
                           .json();
  EXPECT_EQ(summary["executions"]["torch"], 10);
  ASSERT_EQ(summary["bugs"].size(), 1) << summary;
  EXPECT_EQ(summary["bugs"][0]["signature"],
            "torch[faulty_backends:segfaults] crash SIGSEGV during compiled: the process died at roll");
}

}  // namespace
}  // namespace tensift
