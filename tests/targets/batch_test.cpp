#include "oracle/eager/eager.h"
#include "outcome/signature.h"
#include "targets/supervised_target.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Graph applying(const std::string& op) { return graphOf("input x f32[20]\ny = " + op + "(x)\nreturn y"); }

TargetSpec withTestModules(TargetSpec spec) {
  setenv("PYTHONPATH", sourcePath("tests/data").c_str(), 1);
  setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
  return spec;
}

std::vector<std::string> labelsOf(const std::vector<PackResult>& results) {
  std::vector<std::string> labels;
  for (const PackResult& result : results) {
    if (result.outcomes.empty()) labels.push_back("joint " + result.joint.label());
    for (const Outcome& outcome : result.outcomes) labels.push_back(outcome.label());
  }
  return labels;
}

TEST(Pack, GivesEachMemberWhatItWouldGiveAlone) {
  const Pack pack{
      {graphOf("input x f32[2]\ny = neg(x)\nreturn y\ncall\ninput x f32[2] seed=5"),
       graphOf("input x f32[4]\ninput h f32[2] shares=x offset=2\ny = add_(h, 1)\nz = t(x)\nreturn z, y, z"),
       graphOf("function f(a)\n b = sin(a)\n return b\ninput x f32[3]\ninput p bool[]\n"
               "y = custom.f(x)\nz = cond(p, f, f, [y])\nreturn z")}};
  const RunResult whole = runEager(parseGraph(printGraph(pack.joined())));
  ASSERT_FALSE(whole.failure);
  for (size_t i = 0; i < pack.members.size(); ++i) {
    const RunResult alone = runEager(pack.members[i]);
    const RunResult part = pack.partOf(whole, i);
    ASSERT_EQ(part.observations.size(), alone.observations.size());
    for (const Observation& want : alone.observations) {
      ASSERT_NE(part.find(want.slot), nullptr);
      EXPECT_EQ(part.find(want.slot)->tensor.cells, want.tensor.cells);
      EXPECT_EQ(part.find(want.slot)->aliases, want.aliases);
    }
  }
}

TEST(Batch, JudgesAsSingleRunsDoAndKeepsEachSlipToItsProgram) {
  TargetSpec spec = withTestModules(torchSpec());
  spec.settings.imports = {"faulty_plug_in"};
  SupervisedTarget target(spec);
  target.measureCoverage({});
  const Graph custom =
      graphOf("function f(a)\n b = sin(a)\n return b\ninput x f32[4]\ny = custom.f(x)\nz = neg(y)\nreturn z");
  const Graph otherCustom =
      graphOf("function f(a)\n b = exp(a)\n return b\ninput x f32[4]\ny = custom.f(x)\nz = abs(y)\nreturn z");
  const auto results = std::get<0>(target.runBatch({
      {{applying("sin"), applying("cosh"), applying("exp")}},
      {{applying("tan")}},
      {{applying("tan"), applying("abs")}},
      {{graphOf("input x f32[4] requires_grad\ny = tanh(x)\nreturn y\nbackward\ncall\ninput x f32[7] requires_grad")}},
      {{graphOf("input x f32[2]\ny = mm(x, x)\nreturn y")}},
      {{custom}},
      {{otherCustom}},
      {{applying("cosh")}, std::string(kPassesStage)},
      {{graphOf("option no_such_option=1\ninput x f32[2]\nreturn x")}},
  }));
  EXPECT_THAT(labelsOf(results), ElementsAre("ok", "mismatch (value)", "ok", "crash", "joint crash", "ok", "invalid",
                                             "ok", "ok", "mismatch (value)", "unsupported"));
  EXPECT_GT(results[0].lines.size(), 5000);
  EXPECT_THAT(results[0].signals, Not(IsEmpty()));
  EXPECT_EQ(failureKey(results[1].outcomes[0]), failureKey(target.run(applying("tan"))));
  EXPECT_THAT(results[1].outcomes[0].message, HasSubstr("no_such_function"));

  const std::string precheck(kPrecheckStage);
  const auto screened =
      std::get<0>(target.runBatch({{{applying("cosh")}, precheck},
                                   {{applying("gelu")}, precheck},
                                   {{applying("fft_fft")}, precheck},
                                   {{applying("asinh")}, precheck},
                                   {{graphOf("input x f32[3]\ny = bitwise_not(x)\nreturn y")}, precheck}}));
  EXPECT_THAT(labelsOf(screened), ElementsAre("mismatch (value)", "ok", "ok", "crash", "mismatch (swallowed-error)"));
  EXPECT_THAT(screened[1].lowered, Not(IsEmpty()));
}

TEST(Batch, GivesTheSameVerdictsWithoutDynamo) {
  SupervisedTarget target(torchSpec());
  target.measureCoverage({});
  const auto run = [&](const std::vector<std::string>& bodies, Shortcut shortcut) {
    std::vector<Pack> packs;
    packs.reserve(bodies.size());
    for (const std::string& body : bodies) packs.push_back({.members = {graphOf(body)}, .shortcut = shortcut});
    return std::get<0>(target.runBatch(packs));
  };
  const std::string plain = "input x f32[4] requires_grad\ny = tanh(x)\nreturn y\nbackward";
  EXPECT_THAT(labelsOf(run({plain}, Shortcut::LateEntry)), ElementsAre("ok"));
  // These are Dynamo's.
  EXPECT_GT(run({plain}, Shortcut::QuickBuild).front().lines.size(), 1000);

  const std::vector<std::string> bodies{
      "input x u8[2]\ny = any(x, 0)\nreturn y",
      "input x f32[4]\ninput h f32[2] shares=x offset=2\ny = add_(h, 1)\nz = neg(x)\nreturn z, x",
      "input x f32[4]\ny = nonzero(x)\nreturn y", "input x f32[2]\ny = mm(x, x)\nreturn y",
      "input x f32[2]\ny = sin(x)\nreturn y\ncall\ninput x f32[5]"};
  const std::vector<std::string> late = labelsOf(run(bodies, Shortcut::LateEntry));
  EXPECT_EQ(late, labelsOf(run(bodies, Shortcut::QuickBuild)));
  EXPECT_EQ(late.front(), "mismatch (dtype)");
}

TEST(Batch, SeesWhatKernelsDoToFreshBuffersWithEitherBuild) {
  TargetSpec spec = withTestModules(torchSpec());
  spec.settings.imports = {"faulty_plug_in"};
  SupervisedTarget target(spec);
  const auto on = [](const std::string& op, const std::string& value) {
    return graphOf("input x f32[1] values=[" + value + "]\ny = " + op + "(x)\nreturn y");
  };
  for (const Shortcut shortcut : {Shortcut::QuickBuild, Shortcut::None}) {
    const bool isQuick = shortcut == Shortcut::QuickBuild;
    std::vector<Pack> packs;
    for (const Graph& graph : {on("atanh", "0"), on("acosh", "2"), on("erf", "1"), on("erfc", "1")})
      packs.push_back({.members = {graph}, .shortcut = shortcut});
    const auto results = std::get<0>(target.runBatch(packs));
    const std::string wrong = "mismatch (value)";
    EXPECT_THAT(labelsOf(results), ElementsAre(wrong, "crash", isQuick ? "ok" : wrong, isQuick ? wrong : "ok"));
    EXPECT_THAT(results[1].outcomes[0].message, HasSubstr("past the end of a buffer"));
    EXPECT_EQ(target.run(on("erf", "1"), {.shortcut = shortcut}).isBug(), !isQuick);
  }
}

TEST(Batch, CreditsADecisionToThePartOfTheMemberThatEarnedIt) {
  SupervisedTarget target(torchSpec());
  target.measureCoverage({});
  const Pack pack{{graphOf("input x f32[5]\ny = sin(x)\nreturn y"),
                   graphOf("input a f32[4,4]\ninput b f32[4]\np = mm(a, a)\nq = add(p, b)\nr = cos(q)\ns = exp(b)\n"
                           "t = tanh(s)\nreturn r, t")},
                  std::string(kCodegenStage)};
  std::set<std::string> parts;
  const auto first = std::get<0>(target.runBatch({pack}));
  for (const Decision& decision : first.front().decisions) {
    const auto earner = pack.earnerOf(decision);
    if (!earner) continue;
    std::string part = std::to_string(earner->first);
    for (const Node& node : earner->second.nodes) part += " " + node.op;
    parts.insert(part);
  }
  // A pattern, and a fusion.
  EXPECT_THAT(parts, testing::IsSupersetOf({"1 mm add", "1 exp tanh"}));
  EXPECT_THAT(std::get<0>(target.runBatch({pack})).front().decisions, IsEmpty());
}

TEST(Batch, GoesOnAfterADeath) {
  SupervisedTarget target(withTestModules(torchSpec("faulty_backends:segfaults")));
  const auto results =
      std::get<0>(target.runBatch({{{applying("sin")}}, {{applying("cos")}}, {{applying("exp"), applying("neg")}}}));
  EXPECT_THAT(labelsOf(results), ElementsAre("ok", "crash", "ok", "ok"));
  EXPECT_EQ(results[1].outcomes[0].message, "SIGSEGV: the process died");
}

}  // namespace
}  // namespace tensift
