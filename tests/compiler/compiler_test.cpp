#include <fmt/format.h>

#include "fuzz/generate/roles.h"
#include "support/text.h"
#include "tests/compiler/compiled.h"

namespace tensift {
namespace {

using compiler::Backend;

TEST(Compiler, ComputesWithoutLibTorchOnEveryBackend) {
  Compiled compiled(
      "input x i64[2,3] values=[1,2,3,4,5,6]\nt = transpose(x, 0, 1)\nr = roll(t, [-1], [0])\n"
      "s = cumsum(r, 1)\nreturn s");
  for (const Backend backend : {Backend::Interpreter, Backend::Native, Backend::OptimizedNative}) {
    EXPECT_THAT(compiled.firstOutput(backend), ElementsAre(2, 7, 3, 9, 1, 5));
  }
}

// `ok` means that nothing was left to eager.
TEST(Compiler, CompilesEveryOperatorThatItHasARuleFor) {
  Random random(1);
  size_t compiled = 0;
  for (const Operator& op : catalogue()) {
    if (!compiler::hasRuleFor(op.name)) continue;
    bool agrees = false;
    for (int tries = 0; tries < 200 && !agrees; ++tries) {
      ProgramBuilder builder(random, SwarmConfig{}, {}, [](const Graph&) {}, 1);
      const std::optional<Input> primary = samplePrimary(random, builder.swarm(), op);
      if (!builder.grow(op, builder.addInput(*primary))) continue;
      const Graph graph = std::move(builder).finish({});
      const Outcome outcome = runOnBuiltin(graph);
      ASSERT_FALSE(outcome.isBug()) << outcome.message << "\n" << printGraph(graph);
      agrees = outcome.verdict == Verdict::Ok;
    }
    EXPECT_TRUE(agrees) << op.name;
    ++compiled;
  }
  EXPECT_GE(compiled, 250);
}

TEST(Compiler, TakesEveryRealDType) {
  for (const DTypeInfo& type : allDTypes()) {
    if (isComplex(type.dtype)) continue;
    const Graph graph = graphOf(
        fmt::format("input x {0}[3,5]\na = t(x)\nb = to(a, f64)\nc = abs(b)\nd = to(c, {0})\nreturn d", type.name));
    EXPECT_EQ(runOnBuiltin(graph, {}, kJitBackend).verdict, Verdict::Ok) << type.name;
  }
}

TEST(Compiler, NativeCodeAgreesOnGeneratedPrograms) {
  Random random(2);
  for (int i = 0; i < 330; ++i) {
    const Graph graph = sampleProgram(random, 6);
    const Outcome outcome = runOnBuiltin(graph, {}, i % 11 == 0 ? "" : kJitBackend);
    EXPECT_TRUE(!outcome.isBug() || outcome.stage() == kEagerStage) << outcome.message << "\n" << printGraph(graph);
  }
}

TEST(Compiler, WritesReachEveryAlias) {
  for (const char* body : {
           "a = t(x)\nb = select(a, 0, 1)\nc = add_(b, 1)\nd = sum(x)\nreturn a, d",
           "input y f32[3] offset=4 shares=x\na = neg_(y)\nb = sin(x)\nreturn b",
           "a = t(x)\nb = reshape(a, [12])\nc = zero_(b)\nreturn a",
           "a = reshape(x, [12])\nb = zero_(a)\nreturn x",
           "a = unsqueeze_(x, 0)\nb = mul_(a, 2)\nreturn x",
           "a = diagonal(x)\nb = ones([3])\nc = exp(b, out=a)\nreturn c",
       }) {
    const Outcome outcome = runOnBuiltin(graphOf(std::string("input x f32[3,4]\n") + body), {}, kJitBackend);
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << body << "\n" << outcome.message;
  }
}

TEST(Compiler, ServesOtherSizesUntilAGuardBreaks) {
  Compiled compiled(R"(input x f32[4,3] dynamic=[0]
f = flatten(x)
r = roll(f, [2], [0])
m = mean(r)
s = slice(x, 0, 0, 3)
return m, r, s
call
input x f32[9,3]
call
input x f32[2,3] dynamic=[0])");
  const std::vector<Input> larger = compiled.graph.inputsOfCall(1);
  ASSERT_TRUE(compiled.code.covers(larger, compiled.host));
  EXPECT_EQ(formatType(compiled.code.run(larger, compiled.host, Backend::Native)[1].type), "f32[27]");
  EXPECT_FALSE(compiled.code.covers(compiled.graph.inputsOfCall(2), compiled.host));
  EXPECT_EQ(runOnBuiltin(compiled.graph).verdict, Verdict::Ok);
}

TEST(Compiler, SaysWhatItLeavesToEager) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"s = to_sparse(x)\ny = to_dense(s)\nreturn y", "left to eager: to_sparse and 1 more"},
      {"y = digamma_(x)\nreturn y", "left to eager: digamma_"},
      {"a = t(x)\ny = i0(x, out=a)\nreturn y", "left to eager: i0"},
      {"c = complex(x, x)\ny = abs(c)\nreturn y", "left to eager: complex and 1 more"},
      {"y = elu(x, 1.0, 2.0)\nreturn y", "left to eager: elu with 3 arguments"},
      {"input g f32[2] requires_grad\ny = lgamma(g)\nreturn y\nbackward", "left to eager: gradients of lgamma"},
      {"input g f32[2] values=[0, 1] requires_grad\ny = relu(g)\nreturn y\nbackward", "gradients that a kink"},
      {"v = as_strided(x, [1], [1])\ny = neg_(v)\nreturn y", "declines a write after as_strided"},
  };
  for (const auto& [body, reason] : cases) {
    const Outcome outcome = runOnBuiltin(graphOf("input x f32[1,1] values=[1.5]\n" + body));
    EXPECT_EQ(outcome.verdict, Verdict::Unsupported) << body;
    EXPECT_THAT(outcome.message, HasSubstr(reason));
  }
}

TEST(Compiler, IsStillCheckedAroundAnOpaqueCall) {
  const Graph graph = graphOf("input x f32[3]\na = i0(x)\nb = roll(a, [-1], [0])\nc = digamma_(b)\nreturn c");
  EXPECT_EQ(runOnBuiltin(graph).verdict, Verdict::Unsupported);
  EXPECT_EQ(runOnBuiltin(graph, {"roll-direction"}).verdict, Verdict::Mismatch);
}

TEST(Compiler, BlamesEagerForWhatItDoesToAnOut) {
  for (const char* body : {
           "input x f32[1,4,6]\ninput o f32[1,1,4,3] strides=[24,0,6,2]\n"
           "y = col2im(x, [4, 3], [2, 2], [1, 1], [0, 0], [1, 1], out=o)\nreturn y",
           "input x f32[2]\ninput o f32[] shares=x\ninput a f32[2]\ninput b f32[]\n"
           "y = soft_margin_loss(a, b, out=o)\nreturn y",
       }) {
    EXPECT_EQ(runOnBuiltin(graphOf(body)).stage(), kEagerStage) << body;
  }
}

TEST(Compiler, BlamesEagerForReadingPastItsOperand) {
  EXPECT_EQ(runOnBuiltin(graphOf("input x f32[2] strides=[0]\ny, i = nanmedian(x, 0)\nreturn y")).stage(), kEagerStage);
}

TEST(Compiler, BlamesEagerForWritingOutsideATensor) {
  // Every window holds padding alone, and its gradient goes to a place beyond the input.
  const Outcome outcome =
      runOnBuiltin(graphOf("input x f64[1,2,1,2] requires_grad\n"
                           "y = max_pool3d(x, [2, 2, 2], [2, 1, 1], [1, 1, 1], [1, 2, 1])\nreturn y\nbackward"));
  EXPECT_EQ(outcome.verdict, Verdict::Crash);
  EXPECT_EQ(outcome.stage(), kEagerStage);
  EXPECT_THAT(outcome.message, HasSubstr("writes outside a tensor"));
  EXPECT_FALSE(runOnBuiltin(graphOf("input x f32[3]\ny = neg(x)\nreturn y")).isBug());
}

TEST(Compiler, DoesNotBlameEagerBehindAnUndeclaredView) {
  const Graph graph = graphOf(
      "input x f32[2,2]\na = t(x)\nb = select(a, 0, 0)\nc = sin(b)\nd = atleast_2d(x)\ne = zero_(d)\nreturn b, c");
  EXPECT_EQ(runOnBuiltin(graph, {"stale-view"}).stage(), "functionalize");
}

TEST(Compiler, PassesTheProgramsThatOnceBrokeIt) {
  int programs = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(sourcePath("tests/data/regressions"))) {
    const std::string text = readFile(entry);
    const Outcome outcome = runOnBuiltin(parseGraph(text), {}, kJitBackend);
    // Which of these it is depends on the processor's rounding. A graph that is to give another verdict says so.
    const bool wasCompared = outcome.verdict == Verdict::Ok || outcome.verdict == Verdict::Inconclusive ||
                             outcome.message.starts_with("left to eager: gradients that");
    const size_t mark = text.find("# verdict: ");
    if (mark == std::string::npos) {
      EXPECT_TRUE(wasCompared) << entry << " is " << outcome.label() << ": " << outcome.message;
    } else {
      EXPECT_THAT(fmt::format("# verdict: {}: {}", outcome.label(), outcome.message),
                  testing::StartsWith(std::string(firstLine(text.substr(mark)))));
    }
    ++programs;
  }
  EXPECT_GT(programs, 0);
}

}  // namespace
}  // namespace tensift
