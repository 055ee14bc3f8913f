#include "compiler/compiler.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

compiler::CompiledFunction compiled(const Graph& graph) {
  return {graph, {}, [](std::string_view) {}};
}

TEST(Compiler, ComputesWithoutLibTorch) {
  const Graph graph = graphOf(
      "input x i64[2,3] values=[1,2,3,4,5,6]\nt = transpose(x, 0, 1)\nr = roll(t, [-1], [0])\ns = cumsum(r, 1)\nreturn "
      "s");
  const std::vector<Tensor> outputs = compiled(graph)(graph.inputs);
  EXPECT_EQ(formatType(outputs[0].type), "i64[3,2]");
  EXPECT_THAT(numbersOf(outputs[0]), ElementsAre(2, 7, 3, 9, 1, 5));
}

TEST(Compiler, FusesAChainButNotWhatWouldBeComputedTwice) {
  const auto loopsOf = [](const std::string& body) {
    const Graph graph = graphOf("input x f32[4,4]\ninput row f32[4]\n" + body);
    auto function = compiled(graph);
    function(graph.inputs);
    return function.program().loops.size();
  };
  EXPECT_EQ(loopsOf("a = sin(x)\nb = flip(a, [0])\nc = mul(b, 2)\nd = sum(c, [1])\nreturn d"), 1);
  EXPECT_EQ(loopsOf("a = sin(row)\nb = add(x, a)\nreturn b"), 2);
  EXPECT_EQ(loopsOf("a = sin(x)\nb = cos(a)\nreturn a, b"), 2);
}

TEST(Compiler, ServesOtherSizesUntilAGuardBreaks) {
  const Graph graph = graphOf(R"(input x f32[4,3] dynamic=[0]
f = flatten(x)
r = roll(f, [2], [0])
m = mean(r)
s = slice(x, 0, 0, 3)
return m, r, s
call
input x f32[9,3]
call
input x f32[2,3] dynamic=[0])");
  auto function = compiled(graph);
  function(graph.inputsOfCall(0));
  EXPECT_EQ(formatType(function(graph.inputsOfCall(1))[1].type), "f32[27]");
  EXPECT_EQ(function.compilations(), 1);
  EXPECT_EQ(formatType(function(graph.inputsOfCall(2))[2].type), "f32[2,3]");
  EXPECT_EQ(function.compilations(), 2);
  EXPECT_EQ(runOnBuiltin(graph).verdict, Verdict::Ok);
}

TEST(Compiler, DeclinesInTheOpenWhatItCannotDo) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"y = to_sparse(x)\nreturn y", "sparse tensors"},
      {"y = sinh(x)\nreturn y", "the operator sinh"},
      {"y = add_(x, 1)\nreturn y", "the operator add_"},
      {"y = div(x, x, rounding_mode=\"floor\")\nreturn y", "the argument 'rounding_mode'"},
      {"y = sum(x, dtype=f64)\nreturn y", "the argument 'dtype'"},
      {"y = var(x, false)\nreturn y", "this form of 'dim'"},
      {"input g f32[2] requires_grad\ny = sin(g)\nreturn y\nbackward", "gradients"},
  };
  for (const auto& [body, reason] : cases) {
    const Outcome outcome = runOnBuiltin(graphOf("input x f32[2,2]\n" + body));
    EXPECT_EQ(outcome.verdict, Verdict::Unsupported) << body;
    EXPECT_THAT(outcome.message, HasSubstr(reason));
  }
}

TEST(Compiler, IsStillCheckedAroundWhatItLeavesToEager) {
  const Graph graph = graphOf("input x f32[3]\na = sinh(x)\nb = roll(a, [-1], [0])\nc = asinh(b)\nreturn c");
  EXPECT_EQ(runOnBuiltin(graph).verdict, Verdict::Unsupported);
  EXPECT_EQ(runOnBuiltin(graph, {"roll-direction"}).verdict, Verdict::Mismatch);
}

TEST(Compiler, FaultsShowOnlyWhenPlanted) {
  const Graph rolled = graphOf("input x f32[3]\ny = roll(x, [-1], [0])\nreturn y");
  EXPECT_EQ(runOnBuiltin(rolled).verdict, Verdict::Ok);
  EXPECT_EQ(runOnBuiltin(rolled, {"roll-direction"}).verdict, Verdict::Mismatch);

  const Graph selected = graphOf("input x f32[3]\ny = sin(x)\nz = select(y, 0, 1)\nreturn z");
  EXPECT_EQ(runOnBuiltin(selected).verdict, Verdict::Ok);
  EXPECT_THAT(runOnBuiltin(selected, {"constant-index"}).message, HasSubstr("compiler/fuse.cpp:revisits"));

  const Graph reused = graphOf("input x f32[3]\ny = sin(x)\nz = cos(y)\nreturn y, z");
  EXPECT_EQ(runOnBuiltin(reused).verdict, Verdict::Ok);
  EXPECT_EXIT(runOnBuiltin(reused, {"freed-output"}), testing::KilledBySignal(SIGSEGV), "");
}

TEST(Compiler, PassesTheProgramsThatOnceBrokeIt) {
  int programs = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(sourcePath("tests/data/regressions"))) {
    const Outcome outcome = runOnBuiltin(parseGraph(readFile(entry)));
    EXPECT_FALSE(outcome.isBug()) << entry << ": " << outcome.message;
    ++programs;
  }
  EXPECT_GT(programs, 0);
}

}  // namespace
}  // namespace tensift
