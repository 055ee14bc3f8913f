#include "triage/retest.h"

#include "outcome/refusals.h"
#include "support/release.h"
#include "tests/triage/fake_compiler.h"

namespace tensift {
namespace {

const std::string kGelu = "input x f32[4]\ny = gelu(x)\nreturn y";
const std::string kErf = "input x f32[4]\ny = erf(x)\nreturn y";
const Outcome kError = errorIn("torch/a.py:f");

class Retesting : public WithFakeCompiler {
 protected:
  Retesting() {
    compiler.faults = {{{"gelu("}, kError}, {{"erf("}, kError}};
    id = minimize(kGelu).id;
  }

  Retested again() { return retest(store, compiler, store.findById(id)); }
  BugStatus standing() const { return statusOf(store.findById(id)); }

  std::string id;
};

TEST_F(Retesting, RunsAllCasesOfABug) {
  meet(kErf);
  ASSERT_EQ(store.entries().size(), 1);
  compiler.faults.erase(compiler.faults.begin());
  EXPECT_EQ(again().retest.status, kStillThere);
  EXPECT_EQ(again().caseId, store.findById(id).sameCause.at(0));
  compiler.faults.clear();
  EXPECT_EQ(again().retest.status, kFixed);
}

TEST_F(Retesting, ACaseThatFailsUnderAFixedBugIsNews) {
  compiler.faults.erase(compiler.faults.begin());
  again();
  meet(kErf);
  EXPECT_EQ(standing(), BugStatus::Fixed);
  EXPECT_EQ(statusOf(store.entries().front()), BugStatus::New);
  EXPECT_EQ(announced.size(), 2);
}

TEST_F(Retesting, OrElseTheBugHasComeBack) {
  const std::vector<FakeFault> faults = std::exchange(compiler.faults, {});
  again();
  compiler.faults = faults;
  meet(kErf);
  EXPECT_EQ(standing(), BugStatus::CameBack);
  EXPECT_THAT(announced, ElementsAre(id, id));
}

TEST_F(Retesting, APatchedOrAnotherBuildDoesNotSpeakForTheStockOne) {
  compiler.faults.clear();
  const TargetSpec stock = compiler.target;
  const TargetSpec own{.name = "torch", .python = "mine"};
  for (const auto& [target, release, hasPatch] :
       {std::tuple{stock, "9.0.0", true}, {own, "9.0.0", false}, {own, "9.1.0", true}}) {
    std::tie(compiler.target, compiler.release, compiler.hasPatch) = std::tie(target, release, hasPatch);
    EXPECT_EQ(again().retest.status, kNotThere) << release;
    EXPECT_EQ(standing(), BugStatus::New);
  }
  compiler.hasPatch = false;
  EXPECT_EQ(again().retest.status, kFixed);
}

TEST_F(Retesting, OnlyTheCompilersOwnRefusalIsAFix) {
  compiler.faults.clear();
  for (const auto& [trait, status] : {std::pair{"stand-in limit", kChanged}, {"graph break", kFixed}}) {
    compiler.otherwise = judgeRefusal({.type = "Error", .message = "no", .traits = {trait}}).value();
    EXPECT_EQ(again().retest.status, status);
  }
}

TEST_F(Retesting, AScriptWhoseDataHasChangedIsNotFixed) {
  writeFile(path("batch.pt"), "old");
  store.change(id, [&](Case& one) { one.program = Script{.source = "load()", .data = digestsOf({path("batch.pt")})}; });
  writeFile(path("batch.pt"), "new");
  EXPECT_EQ(again().retest.status, kChanged);
  writeFile(path("batch.pt"), "old");
  EXPECT_EQ(again().retest.status, kFixed);
}

TEST(Releases, NightliesAndCandidatesComeBeforeTheirRelease) {
  const std::vector<std::string> inOrder{"2.9.1",    "2.10.0",    "2.16.0.dev20260901", "2.16.0.dev20260902",
                                         "2.16.0a0", "2.16.0rc1", "2.16.0rc10",         "2.16.0",
                                         "2.16.1"};
  for (size_t a = 0; a < inOrder.size(); ++a) {
    for (size_t b = 0; b < inOrder.size(); ++b)
      EXPECT_EQ(isOlderRelease(inOrder[a], inOrder[b]), a < b) << a << " " << b;
  }
}

}  // namespace
}  // namespace tensift
