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
