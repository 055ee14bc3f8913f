#include "tests/compiler/compiled.h"

namespace tensift {
namespace {

const std::string kInputs = "input x f32[4,6]\ninput y f32[4,6]\ninput row f32[6]\ninput n i64[4]\n";

// The IR of a program after one pass.
std::string after(std::string_view pass, const std::string& body, std::vector<std::string> without = {}) {
  std::string text;
  const auto keep = [&](std::string_view name, const std::string& ir) { text = name == pass ? ir : text; };
  const Compiled compiled(kInputs + body, {.without = std::move(without), .onDump = keep});
  return text;
}

size_t loopsOf(const std::string& body, std::vector<std::string> without = {"fuse-siblings"}) {
  return Compiled(kInputs + body, {.without = std::move(without)}).code.program().loops.size();
}

TEST(Passes, FoldWorksOutWhatNeedsNoInput) {
  const std::string body = "a = full([2, 3], 1.5)\nb = mul(a, 2)\nc = sum(b)\nreturn c";
  EXPECT_EQ(after("dce", body), "t0: f32[] = generate 18.0\nreturn t0\n");
  EXPECT_THAT(after("dce", body, {"fold"}), HasSubstr("reduce.add"));
}

TEST(Passes, SimplifyKnowsWhatHoldsForFloats) {
  EXPECT_THAT(after("dce", "a = mul(n, 0)\nreturn a"), Not(HasSubstr("mul")));
  EXPECT_THAT(after("dce", "a = mul(x, 0)\nreturn a"), HasSubstr("mul"));
  EXPECT_THAT(after("dce", "a = add(n, 0)\nreturn a"), Not(HasSubstr("add")));
  EXPECT_THAT(after("dce", "a = add(x, 0.0)\nreturn a"), HasSubstr("add"));
  EXPECT_THAT(after("dce", "a = to(x, f64)\nb = to(a, f32)\nreturn b"), Not(HasSubstr("cast")));
  EXPECT_THAT(after("dce", "a = to(x, f16)\nb = to(a, f32)\nreturn b"), HasSubstr("cast"));
}

TEST(Passes, CommonAndDeadCodeGo) {
  const std::string body = "a = sin(row)\nb = sin(row)\nunused = cos(row)\nc = mul(a, b)\nreturn c";
  EXPECT_EQ(after("dce", body), "t0: f32[6] = storage 2\nt1: f32[6] = sin(t0)\nt2: f32[6] = mul(t1, t1)\nreturn t2\n");
}

TEST(Passes, FusesAChainButNotWhatWouldBeComputedAgainAndAgain) {
  const std::string chain = "a = sin(x)\nb = flip(a, [0])\nc = mul(b, 2)\nd = sum(c, [1])\ne = exp(d)\nreturn e";
  EXPECT_EQ(loopsOf(chain), 1);
  EXPECT_GT(loopsOf(chain, {"fuse", "fuse-siblings"}), 4);
  EXPECT_EQ(loopsOf("a = sin(row)\nb = add(x, a)\nreturn b"), 2);
}

TEST(Passes, IndependentLoopsOverEqualRangesBecomeOne) {
  for (const char* body : {"a = sin(x)\nb = cos(y)\nreturn a, b", "a = amax(x, [1])\nb = sum(y, [1])\nreturn a, b"}) {
    EXPECT_EQ(loopsOf(body), 2);
    EXPECT_EQ(loopsOf(body, {}), 1);
  }
}

TEST(Passes, AReshapeLeavesOneRangeAndNoDivision) {
  EXPECT_THAT(after("merge-loops", "a = sin(x)\nb = reshape(a, [2, 3, 4])\nreturn b"),
              testing::ContainsRegex("for i0 < 24:\n  b[0-9]+\\[i0\\] = sin\\(b0\\[i0\\]\\)"));
}

TEST(Passes, TheSmallestStridesGoInnermost) {
  const std::string body = "a = add(x, y)\nb = t(a)\nreturn b";
  EXPECT_THAT(after("simplify-indices", body), HasSubstr("for i0 < 6, i1 < 4:"));
  EXPECT_THAT(after("reorder-loops", body), HasSubstr("for i0 < 4, i1 < 6:"));
}

TEST(Passes, ADeadBufferIsUsedAgain) {
  EXPECT_THAT(after("reuse-buffers", "a = cumsum(x, 1)\nb = sin(a)\nreturn b"), HasSubstr("in the memory of"));
  EXPECT_THAT(after("reuse-buffers", "a = cumsum(x, 1)\nb = flip(a, [0])\nreturn b"), Not(HasSubstr("in the memory")));
}

TEST(Passes, AnyAmountOfFuelGivesTheSameResult) {
  const std::string body =
      kInputs + "a = roll(x, [5])\nb = softmax(a, 1)\nc = cat([b, y], 0)\nd = reshape(c, [6, 8])\nreturn d";
  Compiled whole(body);
  const auto isRule = [](const compiler::Rewrite& rewrite) { return rewrite.pass == "decompose"; };
  const size_t rules = std::ranges::count_if(whole.code.history(), isRule);
  ASSERT_GT(whole.code.history().size(), rules + 20);
  for (size_t fuel = rules; fuel < whole.code.history().size(); ++fuel) {
    Compiled part(body, {.fuel = fuel});
    EXPECT_EQ(part.code.history().size(), fuel);
    EXPECT_EQ(part.firstOutput(), whole.firstOutput()) << fuel;
  }
}

}  // namespace
}  // namespace tensift
