// A user's own model, and a vendor's own backend.

#include "tests/helpers.h"

namespace tensift {
namespace {

class OwnModel : public InFolder {
 protected:
  static constexpr const char* kBackend = " --backend limited_backend:backend";

  void writeModel(int batch) const {
    writeFile(path("layers.py"),
              "import torch\nclass Gate(torch.nn.Module):\n  def __init__(self):\n    super().__init__()\n"
              "    self.gain = torch.nn.Parameter(torch.full([3], 2.0))\n  def forward(self, x):\n"
              "    y = x * self.gain\n    return y.tanh()\n");
    writeFile(path("serve.py"),
              "import torch, layers\nmodel = torch.nn.Sequential(torch.nn.Linear(3, 3), layers.Gate())\n"
              "with torch.no_grad():\n  torch.compile(model)(torch.randn(" +
                  std::to_string(batch) + ", 3))\n");
  }
  void copyScript(const std::string& name) const { fs::copy(sourcePath("tests/data/" + name), path(name)); }
  Finished fuzzFrom(const std::string& script, const std::string& backend, const std::string& more = "") const {
    return tensift("fuzz --runs 8 --seed 1 --jobs 1 --from " + script + " --backend " + backend + " " + more);
  }
  // What follows the summary of the whole work folder.
  static std::string statementOf(const Finished& campaign) {
    const size_t start = campaign.out.find("\nChecked ");
    return start == std::string::npos ? campaign.err : campaign.out.substr(start);
  }
  Json linesOfGate() const { return {path("layers.py").string() + ":7", path("layers.py").string() + ":8"}; }
};

TEST_F(OwnModel, TriageNamesItsLinesAndProvesAWorkaround) {
  writeModel(12);
  const Json bug = tensift(std::string("triage serve.py --json") + kBackend).json();
  EXPECT_EQ(bug["source"], linesOfGate());
  EXPECT_THAT(bug["input_names"].dump(), HasSubstr("gain"));
  EXPECT_EQ(bug["workaround"], "@torch.compiler.disable on Gate.forward in layers.py");
  EXPECT_THAT(readFile(bug["report"]), Not(HasSubstr("Gate")));
  EXPECT_THAT(tensift("show " + bug["id"].get<std::string>()).out,
              testing::ContainsRegex("tanh at layers.py:8, in .*\\[1\\]\n"));
}

TEST_F(OwnModel, FuzzingAroundItFindsABugAtASizeThatItNeverUses) {
  writeModel(2);
  const Finished campaign = tensift(std::string("fuzz --from serve.py --runs 40 --seed 1 --jobs 1") + kBackend);
  EXPECT_THAT(campaign.out, HasSubstr("What broke"));
  EXPECT_EQ(tensift("list --json").json().at(0)["source"], linesOfGate());

  writeFile(path("idle.py"), "import torch\ntorch.compile(torch.cos)\n");
  EXPECT_THAT(tensift("fuzz --from idle.py").err, HasSubstr("it compiles or exports no operator"));
}

TEST_F(OwnModel, TheStatementNamesWhatWasNotChecked) {
  const ScratchFolder elsewhere;
  writeFile(elsewhere.path() / "weights", "1");
  writeFile(path("serve.py"),
            "import torch\n@torch.library.custom_op('own::twice', mutates_args=())\n"
            "def twice(x: torch.Tensor) -> torch.Tensor: return x * 2\ntwice.register_fake(torch.empty_like)\n"
            "torch.compile(lambda x: twice(x + 1).exp(), backend='eager')(torch.rand(3))\n"
            "gain = float(open('" +
                (elsewhere.path() / "weights").string() +
                "').read())\ntorch.compile(lambda x: x * gain, backend='eager')(torch.rand(3))\n");
  const std::string statement = statementOf(fuzzFrom("serve.py", "eager"));
  EXPECT_THAT(statement, HasSubstr("Checked 2 of the 3 different operators (66%)"));
  EXPECT_THAT(statement, testing::ContainsRegex("own.twice at .*serve.py:5: no graph holds"));
  EXPECT_THAT(statement, HasSubstr("what needs line 6, since the sandbox keeps it from reading"));
  EXPECT_THAT(statement, Not(HasSubstr("Nothing broke")));
}

TEST_F(OwnModel, TheStatementListsOnlyTheBugsThatThisCampaignMet) {
  for (const auto& [name, body] : {std::pair("first", "cos()"), {"second", "cos() + 1"}, {"sound", "sin()"}}) {
    writeFile(path(std::string(name) + ".py"),
              std::string("import torch\ntorch.compile(lambda x: x.") + body + ", backend='eager')(torch.rand(5))\n");
  }
  const std::string backend = "faulty_backends:wrong_value";
  const Json first = fuzzFrom("first.py", backend, "--json").json()["from"];
  ASSERT_EQ(first["bugs"].size(), 1) << first;
  const std::string id = first["bugs"][0];

  const std::string sound = statementOf(fuzzFrom("sound.py", backend));
  EXPECT_THAT(sound, Not(HasSubstr(id)));
  EXPECT_THAT(sound, HasSubstr("Nothing broke."));
  EXPECT_THAT(statementOf(fuzzFrom("first.py", backend)), testing::ContainsRegex(id + " .*first.py:2\n"));
  const std::string second = statementOf(fuzzFrom("second.py", backend));
  EXPECT_THAT(second, testing::ContainsRegex(id + " .*second.py:2\n"));
  EXPECT_THAT(second, Not(HasSubstr("first.py")));
}

TEST_F(OwnModel, TheOperatorsOfBothBranchesOfACondAreFuzzed) {
  copyScript("from_higher_order.py");
  const std::string statement = statementOf(fuzzFrom("from_higher_order.py", "faulty_backends:wrong_value"));
  EXPECT_THAT(statement, testing::ContainsRegex("What broke:\n.* mismatch .*from_higher_order.py:"));
  EXPECT_THAT(statement, testing::ContainsRegex("\n  cond at .*: no graph holds"));
  EXPECT_THAT(statement, HasSubstr("Checked 8 of the 9 different operators"));
}

TEST_F(OwnModel, ItsOwnMismatchIsStoredAndItsLaterCallsAreFuzzedToo) {
  writeFile(path("serve.py"),
            "import torch\ntorch.compile(lambda x: x.any(0))(torch.ones(2, 3, dtype=torch.uint8))\n"
            "torch.compile(lambda x: x.exp(), backend='eager')(torch.rand(3))\n");
  const Finished campaign = fuzzFrom("serve.py", "eager", "--fail-on-new");
  const std::string id = tensift("list --json").json().at(0)["id"];
  EXPECT_THAT(statementOf(campaign), testing::ContainsRegex(id + " .*serve.py:2, in the script as it is\n"));
  EXPECT_THAT(statementOf(campaign), HasSubstr("Checked 2 of the 2 "));
}

TEST_F(OwnModel, TheSizeOfItsWeightsDoesNotMatter) {
  copyScript("large_model.py");
  const Json bug = tensift("triage large_model.py --json -- 20").json();
  EXPECT_THAT(bug["source"], ElementsAre(path("large_model.py").string() + ":13"));

  writeFile(
      path("serve.py"),
      "import torch\ntable = torch.nn.Embedding(70001, 1024)\n"
      "torch.compile(lambda ids: table(ids).relu() @ table.weight.T, backend='eager')(torch.tensor([[5, 69000]]))\n");
  const Json share = fuzzFrom("serve.py", "aot_eager", "--json").json()["from"];
  EXPECT_EQ(share["checked"], 4) << share;
  EXPECT_EQ(share["operators"], 4);
}

TEST_F(OwnModel, TasksOfSlurmGetTheScriptsArguments) {
  writeFile(path("model.py"), "import torch\ntorch.compile(torch.cos, backend='eager')(torch.ones(2))\n");
  writeFile(path("bin/sbatch"), "#!/bin/sh\necho 7\n");
  const Finished submitted =
      shell("chmod +x bin/sbatch && PATH=$PWD/bin:$PATH tensift fuzz --from model.py --slurm 2 --time 1m -- 'a $b'");
  ASSERT_EQ(submitted.status, 0) << submitted.err;
  EXPECT_THAT(readFile(path("tensift-out/slurm/task.sh")), HasSubstr(")) -- 'a $b' &"));
}

TEST_F(OwnModel, ABackendIsHeldToWhatItDeclaresAndFoundAgainFromAnywhere) {
  fs::create_directories(path("vendor"));
  fs::copy(sourcePath("tests/data/limited_backend.py"), path("vendor/mine.py"));
  const std::string mine = " --json --backend mine:backend --workdir ../tensift-out";
  const Json summary = shell("cd vendor && tensift fuzz --runs 30 --no-seeds --jobs 1 --seed 1" + mine).json();
  EXPECT_EQ(summary["executions"], Json({{"torch", 30}}));
  EXPECT_LE(summary["operators_used"], 2);

  writeGraph("vendor/refused.graph", "input x f32[3]\ny = cumsum(x, 0)\nreturn y");
  EXPECT_EQ(shell("cd vendor && tensift run refused.graph" + mine).json()["verdict"], "unsupported");
  writeGraph("vendor/wrong.graph", "input x f32[9] range=[1,2]\nm = mul(x, x)\ny = tanh(m)\nreturn y");
  const std::string id = shell("cd vendor && tensift minimize wrong.graph" + mine).json()["id"];
  EXPECT_EQ(tensift("retest --json " + id).json()[0]["status"], "still-there");
  EXPECT_EQ(tensift("mark --ignored " + id + " ffffffff").status, 2);
  EXPECT_EQ(tensift("show --json " + id).json()["standing"], "new");
  EXPECT_EQ(tensift("mark --ignored --json " + id + " " + id).json().size(), 2);
}

}  // namespace
}  // namespace tensift
