#include "outcome/signature.h"

#include "outcome/json.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

std::string keyOf(const std::string& message, const std::string& frame = "torch/a.py:f") {
  return failureKey(failedWith(Verdict::Crash, {"AssertionError", message, frame, "inductor"}));
}

TEST(Signature, OneCauseInDifferentProgramsHasOneKey) {
  const std::vector<std::pair<std::string, std::string>> alike{
      {"n=copy_, n.args[0]=permute_1, placeholders={arg0_1, arg1_1}, graph=graph():\n  %a = sin",
       "n=copy__2, n.args[0]=empty, placeholders={arg0_1}, graph=graph():\n  %b = cos"},
      {"expected size 3==4, stride -1==12 at dim=0", "expected size 30==1, stride 1==2 at dim=11"},
      {"'View' object has no attribute 'freeze'", "'Pointwise' object has no attribute 'freeze'"},
      {"buf12 at 0x7f3a is not in (op0, (op1, op2))", "buf0 at 0x55e1 is not in (op7)"},
      {"cannot open /tmp/ab/cd.so", "cannot open /var/x.so"},
      {"size 3==4 at dim=0", "size 3==4 at dim=0; size 1==2 at dim=1; size 5==2 at dim=2"},
      {"off by 1.5e-07", "off by 3"},
  };
  for (const auto& [a, b] : alike) EXPECT_EQ(keyOf(a), keyOf(b));
}

TEST(Signature, DifferentCausesStayApart) {
  EXPECT_NE(keyOf("sizes differ"), keyOf("strides differ"));
  EXPECT_NE(keyOf("size 1 differs"), keyOf("size 1 differs; stride 2 differs"));
  EXPECT_NE(keyOf("", "torch/a.py:f"), keyOf("", "torch/a.py:g"));
  EXPECT_NE(keyOf("can't fuse, won't split"), keyOf("can't merge, won't split"));
  EXPECT_NE(keyOf("C++ compile error\n\n/tmp/a.cpp:3:4: error: no match for call"),
            keyOf("C++ compile error\n\n/tmp/a.cpp:3:4: error: redeclaration of it"));
}

TEST(Signature, OnlyWhatHasNoFrameNeedsACulprit) {
  EXPECT_FALSE(dependsOnValues(failedWith(Verdict::Crash, {"KeyError", "x", "torch/a.py:f"})));
  EXPECT_TRUE(dependsOnValues(failedWith(Verdict::Crash, {"SIGSEGV", "the process died"})));
  const Outcome mismatch{Verdict::Mismatch, "3 of 4 differ", {}, Mismatch{Kind::Gradient}};
  EXPECT_TRUE(dependsOnValues(mismatch));
  EXPECT_EQ(failureKey(mismatch), "mismatch (gradient)");
}

TEST(Signature, AReasonKeepsItsWordsAndDropsItsParticulars) {
  const std::vector<std::pair<std::string, std::string>> reasons{
      {"it declines [RuntimeError] : 9 : NOT_IMPLEMENTED : No kernel for Erf(13) node",
       "it declines No kernel for Erf"},
      {"no lowering for roll(x0, [1])", "no lowering for roll"},
      {"no lowering for roll and 2 more", "no lowering for roll"}};
  for (const auto& [message, reason] : reasons) EXPECT_EQ(reasonOf({Verdict::Unsupported, message}), reason);
}

TEST(Signature, IdsNeverChange) { EXPECT_EQ(bugId("a"), "af63dc4c"); }

TEST(OutcomeJson, SurvivesBytesThatAreNoText) {
  const Outcome outcome = failedWith(Verdict::Crash, {"SIGABRT", "died", "", "compiled", "free(): \xff\xfe", true});
  const Outcome copy = Json::parse(dumpJson(Json(outcome)));
  EXPECT_EQ(failureKey(copy), failureKey(outcome));
  EXPECT_TRUE(copy.failure->processDied);
  EXPECT_THAT(copy.failure->trace, testing::StartsWith("free(): "));
}

}  // namespace
}  // namespace tensift
