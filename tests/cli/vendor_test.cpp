// A backend with several bugs that end in the same operator.

#include "store/store.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class Vendor : public InFolder {
 protected:
  static constexpr const char* kBackend = " --json --backend vendor_backend:backend";

  Json minimize(const std::string& body) const {
    writeGraph("bug.graph", body);
    return tensift(std::string("minimize bug.graph") + kBackend).json();
  }
};

TEST_F(Vendor, ACampaignCountsARepeatAndStoresAnotherBugOfTheSameOperator) {
  const Json scan = minimize("input x f32[4]\nc = cumsum(x, 0)\ny = relu(c)\nreturn y");
  tensift("mark --reported https://example.org/1 " + scan["id"].get<std::string>());
  const auto queue = [&](const std::string& body) {
    Store(Workdir(path("tensift-out")))
        .add({torchSpec("vendor_backend:backend"), {}, graphOf(body), {Verdict::Mismatch, "", {}, Mismatch{}}});
  };
  queue("input x bf16[3,5]\ns = sin(x)\nc = cumsum(s, 1)\ny = relu(c)\nz = neg(y)\nreturn z");
  queue("input x f32[4]\ns = sin(x)\nm = mul(s, x)\na = add(m, x)\ny = relu(a)\nreturn y");
  const Finished night = tensift(std::string("fuzz --target torch --runs 0 --jobs 1 --fail-on-new") + kBackend);
  EXPECT_EQ(night.status, 1);
  const Json bugs = night.json()["bugs"];
  ASSERT_EQ(bugs.size(), 2);
  EXPECT_EQ(bugs[0]["standing"], "new");
  EXPECT_EQ(bugs[0]["signature"], "torch[vendor_backend:backend] mismatch (value) at mul, add, relu");
  EXPECT_EQ(bugs[1]["hits"], 2);

  EXPECT_EQ(tensift("retest --json --backend aot_eager " + bugs[0]["id"].get<std::string>()).json()[0]["status"],
            "not-there");
  EXPECT_EQ(tensift("list --json").json()[0]["standing"], "new");
  EXPECT_THAT(tensift("list --json --backend inductor").json(), IsEmpty());
  EXPECT_EQ(tensift(std::string("list") + kBackend).json().size(), 2);
}

TEST_F(Vendor, ABystanderMakesNoSecondEntry) {
  const Json first = minimize("input x f32[4]\nr = roll(x, [1])\ny = exp(r)\nreturn y");
  const Json second = minimize("input x f32[4]\nr = roll(x, [1])\ny = tanh(r)\nreturn y");
  EXPECT_EQ(second["duplicate_of"], first["id"]);
  EXPECT_THAT(readFile(second["graph"]), HasSubstr("tanh"));
  EXPECT_EQ(tensift("list --json").json().size(), 1);
}

TEST_F(Vendor, AGradientThatIsRightForOnesIsFoundWithAFailingRepro) {
  const std::string flip = "input x f32[3] requires_grad\ny = flip(x, [0])\nreturn y\nbackward";
  const Json bug = minimize(flip);
  EXPECT_EQ(bug["kind"], "gradient");
  EXPECT_EQ(bug["repro_fails"], true);
  writeGraph("even.graph", flip + " y=[2, 5, 2]");
  EXPECT_EQ(tensift(std::string("run even.graph") + kBackend).json()["verdict"], "ok");
}

TEST_F(Vendor, ALowerPrecisionIsNoticedOnceAndExcusesNoRealError) {
  const std::string run = "run program.graph --json --backend narrow_backend:backend";
  writeGraph("program.graph", "input x f32[8,8]\nm = mm(x, x)\ny = tanh(m)\nv = t(x)\nreturn y, v");
  const Finished rounded = tensift(run);
  EXPECT_THAT(rounded.json()["verdict"], testing::AnyOf("ok", "inconclusive"));
  EXPECT_THAT(rounded.err, HasSubstr("precision of bfloat16"));
  const Json bug =
      tensift(
          R"(minimize program.graph --json --backend narrow_backend:backend --backend-options '{"tanh": {"offset": 0.25}}')")
          .json();
  EXPECT_EQ(bug["kind"], "value");
  EXPECT_EQ(bug["repro_fails"], true);
  EXPECT_EQ(bug["environment"]["precision"], "bfloat16");
  EXPECT_TRUE(bug["environment"].contains("numpy"));
}

TEST_F(Vendor, WhatFallsBackOnEagerIsNotOkAndTheTableSaysSo) {
  const Json summary = tensift(
                           "fuzz --json --backend narrow_backend:backend --ops cumsum,neg --dtypes f32 --generators "
                           "sweep --no-seeds --runs 24 --jobs 1 --seed 1")
                           .json();
  EXPECT_THAT(summary["run_by_backend"].get<double>(), testing::AllOf(testing::Gt(0), testing::Lt(1)));
  EXPECT_GT(summary["conformance"]["cumsum"]["f32"].value("fell_back", 0), 0);
  EXPECT_GT(summary["conformance"]["neg"]["f32"].value("passes", 0), 0);
  tensift("report --html pages");
  EXPECT_THAT(readFile(path("pages/index.html")), HasSubstr(">fell back"));
}

TEST_F(Vendor, OneThatCannotBeLoadedInTheSandboxStillGetsItsScripts) {
  const ScratchFolder elsewhere;
  writeFile(elsewhere.path() / "licence", "");
  writeFile(path("licensed.py"), "from faulty_backends import cannot_compile as backend\nopen('" +
                                     (elsewhere.path() / "licence").string() + "')\n");
  const Finished night =
      tensift("fuzz --json --backend licensed:backend --generators state --runs 1 --jobs 1 --seed 1");
  ASSERT_EQ(night.status, 0) << night.err;
  EXPECT_THAT(night.json()["bugs"], Not(IsEmpty()));
}

TEST_F(Vendor, TriageTakesSeveralFilesAndFailsOnlyOnANewBug) {
  writeFile(path("bad.py"), "import torch\ntorch.compile(lambda x: x.cumsum(0).relu())(torch.ones(3))\n");
  writeFile(path("good.py"), "import torch\ntorch.compile(torch.cos)(torch.ones(3))\n");
  const std::string command = std::string("triage good.py bad.py --fail-on-new --junit out.xml") + kBackend;
  const Finished first = tensift(command);
  EXPECT_EQ(first.status, 1);
  EXPECT_EQ(first.json()[0]["verdict"], "ok");
  EXPECT_EQ(first.json()[1]["file"], "bad.py");
  EXPECT_THAT(readFile(path("out.xml")), HasSubstr("failures=\"1\""));
  EXPECT_EQ(tensift(command).status, 0);
}

}  // namespace
}  // namespace tensift
