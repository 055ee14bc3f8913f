#include "fuzz/sieve.h"

#include "fuzz/depths.h"
#include "fuzz/features.h"
#include "fuzz/packing.h"
#include "fuzz/screen.h"
#include "outcome/probe.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Candidate candidateOf(const std::string& body) {
  const Graph graph = graphOf(body);
  return {graph, featuresOf(graph)};
}

Candidate applying(const std::string& op, const std::string& type = "f32[4]") {
  return candidateOf("input x " + type + "\ny = " + op + "(x)\nreturn y");
}

std::vector<std::string> operatorsOf(const std::vector<Candidate>& candidates) {
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const Candidate& candidate : candidates) names.push_back(candidate.graph.nodes.front().op);
  return names;
}

TEST(Features, TellKindsApartAndNotSizesOrSeeds) {
  const auto of = [](const std::string& input, const std::string& number) {
    return featuresOf(graphOf("input x " + input + "\ny = add(x, " + number + ")\nreturn y"));
  };
  EXPECT_EQ(of("f32[3] seed=1", "2"), of("f32[5] seed=2", "3"));
  for (const auto& other : {of("f16[3]", "2"), of("f32[0]", "2"), of("f32[3] strides=[2]", "2"), of("f32[3]", "0")})
    EXPECT_NE(other, of("f32[3]", "2"));
  EXPECT_THAT(featuresOf(graphOf("input x f32[2]\ny = mm(x, x)\nreturn y")), IsEmpty());
}

TEST(Sieve, PrefersWhatIsUntriedAndBacksOffFromRepeats) {
  Sieve sieve;
  EXPECT_THAT(operatorsOf(sieve.choose({applying("sin"), applying("sin"), applying("cos"), applying("cos")}, 2)),
              testing::UnorderedElementsAre("sin", "cos"));
  EXPECT_THAT(operatorsOf(sieve.choose({applying("exp"), applying("sin")}, 1)), ElementsAre("exp"));
  sieve.noteRepeat(applying("cos"));
  EXPECT_THAT(operatorsOf(sieve.choose({applying("sin"), applying("cos")}, 1)), ElementsAre("sin"));
  sieve.noteFocus(applying("sin"), 1);
  EXPECT_THAT(operatorsOf(sieve.choose({applying("sin"), applying("tan")}, 1)), ElementsAre("sin"));
}

TEST(Sieve, KeepsCostlySettingsToTheirShare) {
  std::vector<Candidate> candidates;
  for (const char* op : {"sin", "cos", "tan", "exp", "abs", "neg", "erf", "relu", "tanh", "floor"}) {
    candidates.push_back(applying(op));
    candidates.push_back(applying(op, "f64[4] dynamic=[0]"));
  }
  const auto isDynamic = [](const Candidate& one) { return !one.graph.inputs[0].dynamicDims.empty(); };
  EXPECT_EQ(std::ranges::count_if(Sieve().choose(candidates, 10), isDynamic), 1);
}

TEST(Screen, RaisesEachSuspicionMoreAndMoreRarely) {
  Screen screen;
  const PackResult wrong{{{Verdict::Mismatch, "", {}, Mismatch{}}}};
  std::vector<Candidate> candidates(70, applying("sin"));
  for (Candidate& candidate : candidates) screen.weigh(candidate, wrong);
  EXPECT_EQ(std::ranges::count_if(candidates, &Candidate::isSuspect), 3);
  EXPECT_EQ(Sieve().choose(candidates, 1).size(), 3);
}

TEST(Screen, DoesNotClearWhatItCannotSee) {
  Candidate dense = applying("fft_fft");
  Candidate sparse = applying("to_sparse");
  for (Candidate* candidate : {&dense, &sparse}) Screen().weigh(*candidate, {{{Verdict::Ok}}});
  EXPECT_FALSE(dense.isLowered);
  EXPECT_TRUE(sparse.isLowered);
}

TEST(Packing, JoinsOnlyProgramsThatCannotDisturbEachOther) {
  const auto groups =
      groupForPacks({applying("sin"), applying("rand_like"), applying("exp", "f32[4] requires_grad"), applying("tan"),
                     candidateOf("option dynamic=true\ninput x f32[4]\ny = abs(x)\nreturn y"),
                     candidateOf("input x f32[4]\ny = neg(x)\nreturn y\ncall\ninput x f32[5]"),
                     candidateOf("input x f32[4]\ny = cos(x)\nreturn y\ncall\ninput x f32[4] seed=3"),
                     candidateOf("input x f32[2]\ny = mm(x, x)\nreturn y")},
                    [](const Candidate& candidate) { return candidate.graph.nodes[0].op == "tan"; });
  ASSERT_EQ(groups.size(), 7);
  EXPECT_THAT(operatorsOf(groups[0]), ElementsAre("sin", "cos"));
}

TEST(Depths, FollowsTheYieldAndKeepsMostForFullDepth) {
  const auto shareAfterYieldOf = [](std::string_view yielding, std::string_view asked) {
    Depths depths;
    for (int i = 0; i < 1000; ++i) {
      for (const std::string_view depth : {std::string_view(), kCodegenDepth, kPassesDepth})
        depths.note(std::string(depth), depth == yielding ? 1 : 0);
    }
    Random random(1);
    int count = 0;
    for (int i = 0; i < 1000; ++i) count += depths.choose(random) == asked ? 1 : 0;
    return count / 1000.0;
  };
  EXPECT_GT(shareAfterYieldOf(kPassesDepth, kPassesDepth), 0.2);
  EXPECT_GT(shareAfterYieldOf(kPassesDepth, ""), 0.65);
  EXPECT_GT(shareAfterYieldOf("", ""), 0.9);
}

}  // namespace
}  // namespace tensift
