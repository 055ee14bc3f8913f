// Gradients, autocast and custom operators.

#include "fuzz/generate/roles.h"
#include "tests/compiler/compiled.h"

namespace tensift {
namespace {

// By operator, whether one of a few calls under these settings is compiled whole. None may be a bug.
std::map<std::string_view, bool> sweep(const Graph& settings, int tries) {
  Random random(3);
  std::map<std::string_view, bool> isWhole;
  for (const Operator& op : catalogue()) {
    for (int i = 0; i < tries && compiler::hasRuleFor(op.name) && !isWhole[op.name]; ++i) {
      ProgramBuilder builder(random, SwarmConfig{}, settings, [](const Graph&) {}, 1);
      Input primary = *samplePrimary(random, builder.swarm(), op);
      primary.requiresGrad = settings.backward && isFloat(primary.type.dtype);
      if (!builder.grow(op, builder.addInput(primary))) continue;
      const Graph graph = std::move(builder).finish({});
      const Outcome outcome = runOnBuiltin(graph);
      EXPECT_TRUE(!outcome.isBug() || outcome.stage() == kEagerStage) << outcome.message << "\n" << printGraph(graph);
      isWhole[op.name] = outcome.verdict == Verdict::Ok && graph.backward == settings.backward;
    }
  }
  return isWhole;
}

size_t countOfWhole(const std::map<std::string_view, bool>& isWhole) {
  return std::ranges::count_if(isWhole, [](const auto& one) { return one.second; });
}

TEST(Settings, GradientsAreEagers) {
  Graph settings;
  settings.backward = true;
  const auto isWhole = sweep(settings, 20);
  EXPECT_GE(countOfWhole(isWhole), 200);
  for (const char* op : {"matmul", "conv2d", "softmax", "layer_norm", "gather", "index_put", "cumsum", "amax", "sort"})
    EXPECT_TRUE(isWhole.at(op)) << op;
}

TEST(Settings, AutocastCastsWhatEagerDoes) {
  Graph settings;
  settings.autocast = DType::BF16;
  const auto isWhole = sweep(settings, 20);
  EXPECT_GE(countOfWhole(isWhole), 250);
  for (const char* op : {"matmul", "conv2d", "linear", "mse_loss"}) EXPECT_TRUE(isWhole.at(op)) << op;
}

TEST(Settings, ACheapValueIsComputedAgainAndACostlyOneSaved) {
  const auto recomputes = [](const std::string& call) {
    const std::string body =
        "input x f32[4]\ninput w f32[4] requires_grad\ny = " + call + "\nz = mul(y, w)\nreturn z\nbackward";
    EXPECT_EQ(runOnBuiltin(graphOf(body)).verdict, Verdict::Ok);
    const Compiled compiled(body);
    return std::ranges::count(compiled.code.history(), "recompute", &compiler::Rewrite::name) > 0;
  };
  EXPECT_TRUE(recomputes("exp(x)"));
  EXPECT_FALSE(recomputes("cumsum(x, 0)"));
}

TEST(Settings, ACustomOperatorIsInlined) {
  const Graph graph = graphOf(R"(function f(a, b)
  c = roll(a, [-1], [0])
  d = mul(c, b)
  return d
function g_(a, b)
  c = add_(a, b)
  d = mul_(b, a)
  return a, b
input x f32[3]
input y f32[3]
z = custom.f(x, y)
v = slice(x, 0, 0, 3)
p, q = custom.g_(v, z)
return z)");
  EXPECT_EQ(runOnBuiltin(graph, {}, kJitBackend).verdict, Verdict::Ok);
  EXPECT_EQ(runOnBuiltin(graph, {"roll-direction"}).verdict, Verdict::Mismatch);
}

}  // namespace
}  // namespace tensift
