// What is meant for the public holds nothing of a user's own.

#include "support/text.h"
#include "tests/helpers.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

class Privacy : public InFolder {
 protected:
  void SetUp() override {
    if (!canSandbox()) GTEST_SKIP() << "this system has no Landlock";
  }

  std::string published() const {
    tensift("report --html pages");
    tensift("fuzz --target builtin --runs 0 --exchange shared --task one");
    return shell("find pages shared tensift-out/bugs/*/report.md -type f | xargs cat").out;
  }
};

TEST_F(Privacy, AScriptIsReportedUnderNeutralNamesAndTheUserKeepsTheirOwn) {
  writeFile(path("acme_project/rank.py"), R"(
import sys, torch, faulty_backends
class AcmeRanker(torch.nn.Module):
    def forward(self, churn_features):
        "Ranks the customers of Initech."
        return torch.cos(churn_features)
torch.compile(AcmeRanker(), backend=faulty_backends.wrong_value)(torch.ones(len(sys.argv)))
)");
  const Json bug = tensift("triage acme_project/rank.py --json -- hunter2").json();
  EXPECT_EQ(bug["repro_fails"], true);
  EXPECT_THAT(readFile(bug["repro"].get<fs::path>().parent_path() / "private.py"), HasSubstr("churn_features"));
  const std::string text = published();
  EXPECT_THAT(text, HasSubstr("torch.cos("));
  for (const std::string& secret :
       std::vector<std::string>{"Acme", "acme_project", "churn", "Initech", "hunter2", sourcePath("tests")})
    EXPECT_THAT(text, Not(HasSubstr(secret)));
}

TEST_F(Privacy, AScriptThatCannotBeRenamedIsLeftOut) {
  writeFile(path("picky.py"), R"(
def backend(module, inputs):
    return lambda x: [y + ("churn" in module.code) for y in module(x)]
)");
  writeFile(path("rank.py"), R"(
import torch
torch.compile(lambda churn: torch.cos(churn))(torch.ones(2))
)");
  EXPECT_THAT(readFile(tensift("triage rank.py --backend picky:backend --json").json()["repro"]), HasSubstr("churn"));
  EXPECT_THAT(published(), testing::AllOf(HasSubstr("The script is left out"), Not(HasSubstr("churn"))));
}

TEST_F(Privacy, TokenIdsStayOutOfAGraph) {
  writeFile(path("tokens.txt"), "31337 27182 16180");
  writeFile(path("embed.py"), R"(
import torch
ids = torch.tensor([int(word) for word in open("tokens.txt").read().split()])
torch.compile(lambda ids: torch.cos(ids * 1.0))(ids)
)");
  const Json bug = tensift("triage embed.py --backend faulty_backends:wrong_value --json").json();
  ASSERT_TRUE(bug.contains("graph"));
  const std::string text = published() + readFile(bug["repro"]);
  for (const char* id : {"31337", "31338", "27182", "16180"}) EXPECT_THAT(text, Not(HasSubstr(id)));
}

TEST_F(Privacy, ABugThatNeedsTheUsersDataStaysAScriptAndIsNotFixedByOtherData) {
  writeFile(path("rate.txt"), "0.8125");
  writeFile(path("picky.py"), R"(
def backend(module, inputs):
    return lambda x: [y + (x == 0.8125) for y in module(x)]
)");
  writeFile(path("scale.py"), R"(
import torch
torch.compile(lambda x: x.sin())(torch.tensor([float(open("rate.txt").read())]))
)");
  const Json bug = tensift("triage scale.py --backend picky:backend --json").json();
  EXPECT_EQ(bug["verdict"], "mismatch");
  EXPECT_FALSE(bug.contains("graph"));
  writeFile(path("rate.txt"), "0.5");
  const Json again = tensift("retest --json").json().at(0);
  EXPECT_EQ(again["status"], "changed");
  EXPECT_THAT(again["now"]["message"].get<std::string>(), HasSubstr("rate.txt"));
}

}  // namespace
}  // namespace tensift
