// Where a bug is, and whether a fix is complete.

#include <fmt/format.h>

#include "tests/helpers.h"

namespace tensift {
namespace {

class Fixing : public InFolder {
 protected:
  Json minimizeFault(const std::string& name) const {
    const fs::path graph = sourcePath("tests/data/faults/" + name + ".graph");
    return tensift(fmt::format("minimize {} --json --fault {}", graph.string(), name)).json();
  }

  // An interpreter in which tests/data/fixable_backend.py has that fix.
  void writeBuild(const std::string& fix) const {
    writeFile(path(fix), fmt::format("#!/bin/sh\nFIX={} exec {} \"$@\"\n", fix, torchSpec().python));
    fs::permissions(path(fix), fs::perms::owner_all);
  }
};

TEST_F(Fixing, ASuspectNamesTheFunctionAndTheReportShowsWhatItsPassChanged) {
  const Json bug = minimizeFault("forwarded-write");
  ASSERT_THAT(bug["suspects"].size(), testing::AllOf(testing::Ge(1), testing::Le(5)));
  EXPECT_EQ(bug["suspects"][0]["file"], "compiler/passes/combine.cpp");
  EXPECT_EQ(bug["suspects"][0]["function"], "forwardWrite");
  EXPECT_GT(bug["suspects"][0]["line"], 0);
  const std::string report = readFile(bug["report"]);
  EXPECT_THAT(report, HasSubstr("`forwardWrite`"));
  EXPECT_THAT(report, HasSubstr("What combine changes"));
  EXPECT_THAT(report, HasSubstr("```diff\n--- before"));
  tensift("report --html pages");
  const fs::path page = path("pages/bugs") / bug["id"];
  EXPECT_THAT(readFile(page / "index.html"), HasSubstr("What combine changes"));
  EXPECT_THAT(readFile(page / "index.html"), HasSubstr("href=\"bug.graph\""));
  EXPECT_TRUE(fs::exists(page / "bug.graph"));
}

TEST_F(Fixing, WithoutABaselineTheBugIsMappedIntoItsReport) {
  const Json bug = minimizeFault("times-zero");
  const Json result = tensift("fuzz --json --seed 1 --runs 300 --around " + bug["id"].get<std::string>()).json();
  EXPECT_FALSE(result.contains("fix"));
  EXPECT_EQ(result["around"]["variants"], 300);
  // Only a float has a NaN to lose.
  const Json& dtypes = result["around"]["map"]["dtypes"];
  EXPECT_THAT(dtypes["fails"], testing::Contains("f64"));
  EXPECT_THAT(dtypes["passes"], testing::Contains("i64"));
  EXPECT_THAT(readFile(bug["report"]), HasSubstr("| dtypes | `"));

  writeGraph("sound.graph", "input x f32[2]\ny = neg(x)\nreturn y");
  const Finished sound = tensift("fuzz --around sound.graph");
  EXPECT_EQ(sound.status, 2);
  EXPECT_THAT(sound.err, HasSubstr("shows no bug"));
}

TEST_F(Fixing, AFixIsJudgedByTheVariantsThatFailedBeforeIt) {
  for (const char* fix : {"none", "floats", "all", "harmful"}) writeBuild(fix);
  writeGraph("flip.graph", "input x f32[2]\ny = flip(x, [0])\nreturn y");
  const std::string id =
      tensift("minimize flip.graph --json --python ./none --backend fixable_backend:backend").json()["id"];
  const auto judge = [&](const char* fix, int runs) {
    return tensift(fmt::format(
        "fuzz --around {} --baseline ./none --python ./{} --runs {} --seed 1 --json --fail-on-new", id, fix, runs));
  };
  const Finished partial = judge("floats", 40);
  EXPECT_EQ(partial.status, 1);
  EXPECT_EQ(partial.json()["fix"], "incomplete");
  EXPECT_THAT(partial.json()["around"]["still_failing"][0]["graph"], Not(HasSubstr("f32")));
  EXPECT_THAT(partial.json()["around"]["text"], HasSubstr("These still fail"));

  const Finished whole = judge("all", 40);
  EXPECT_EQ(whole.status, 0);
  EXPECT_EQ(whole.json()["fix"], "complete");
  EXPECT_GE(whole.json()["around"]["pass_now"], 10);
  EXPECT_EQ(judge("all", 4).json()["fix"], "inconclusive");
  EXPECT_EQ(judge("harmful", 40).json()["fix"], "regresses");
}

TEST_F(Fixing, ABugThatNeedsItsScriptIsMappedToo) {
  const fs::path script = sourcePath("tests/data/reports/2/returned_generator_loses_return_value.py");
  const Json around = tensift("fuzz --json --seed 1 --runs 6 --around " + script.string()).json()["around"];
  EXPECT_EQ(around["variants"], 6);
  EXPECT_GE(around["failed_before"], 3);
  EXPECT_GE(around["map"].size(), 3);
}

TEST_F(Fixing, APatchedPyTorchRunsAndTheInstalledOneStays) {
  writeGraph("any.graph", "input x u8[2]\ny = any(x, 0)\nreturn y");
  writeFile(path("fix.diff"),
            "--- a/torch/_inductor/decomposition.py\n+++ b/torch/_inductor/decomposition.py\n@@ -1,0 +2 @@\n"
            "+raise ImportError('on purpose')\n");
  const Finished patched = tensift("run any.graph --patch fix.diff");
  EXPECT_EQ(patched.status, 3);
  EXPECT_THAT(patched.err, HasSubstr("on purpose"));
  const Json plain = tensift("run any.graph --target torch --dump-ir --json").json();
  EXPECT_EQ(plain["kind"], "dtype");
  for (const char* stage : {"== dynamo\n", "== aot_autograd\n", "== kernels\n"})
    EXPECT_THAT(plain["ir"], HasSubstr(stage));
}

TEST_F(Fixing, ATestInPyTorchsStyleFailsUntilTheBugIsFixed) {
  writeGraph("flip.graph", "input x f32[2]\ny = flip(x, [0])\nreturn y");
  tensift("minimize flip.graph --backend fixable_backend:backend");
  const std::string file = tensift("report --pytest tests --pytorch-style --json").json()["pytest"];
  EXPECT_THAT(readFile(file), HasSubstr("device=device"));
  // PyTorch's TestCase needs no more of that package.
  writeFile(path("tests/expecttest.py"), "from unittest import TestCase");
  // With CI set, its runner would take itself for PyTorch's own, and want a package for reports.
  const std::string command = fmt::format("env -u CI {} {}", torchSpec().python, file);
  const Finished failing = shell(command);
  EXPECT_EQ(failing.status, 1);
  EXPECT_THAT(failing.err, HasSubstr("AssertionError: Tensor-likes"));
  EXPECT_EQ(shell("FIX=all " + command).status, 0);
}

}  // namespace
}  // namespace tensift
