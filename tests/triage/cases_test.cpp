// One cause is one entry, and no bug is lost.

#include "fuzz/schedule/open_bugs.h"
#include "store/causes.h"
#include "store/merge.h"
#include "tests/triage/fake_compiler.h"
#include "triage/retest.h"

namespace tensift {
namespace {

using Cases = WithFakeCompiler;
using testing::SizeIs;

const std::string kGelu = "input x f32[4]\ny = gelu(x)\nreturn y";
const std::string kGeluAmongOthers =
    "input x f32[3,5]\na = sin(x)\nb = gelu(a)\nc = cumsum(b, 0)\nd = exp(c)\nreturn d";

TEST_F(Cases, ARepeatCostsAFewCompilesAndIsKept) {
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}};
  meet(kGelu);
  // As it is; with quickly built kernels; and so without the cure.
  EXPECT_EQ(meet(kGeluAmongOthers), 3);
  ASSERT_THAT(store.entries(), SizeIs(1));
  const Bug bug = store.entries().front();
  EXPECT_EQ(bug.bisection.cure, "decomposition gelu");
  EXPECT_EQ(bug.id, bugId("torch mismatch (value) at gelu"));
  EXPECT_EQ(bug.hits, 2);
  EXPECT_EQ(store.findById(bug.sameCause.at(0)).program.length(), 4);
  EXPECT_THAT(announced, ElementsAre(bug.id));
}

TEST_F(Cases, AStoredBugDoesNotSwallowAnotherInTheSameProgram) {
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}, {{"cumsum("}, kWrongValue, "lowering cumsum"}};
  meet(kGelu);
  meet(kGeluAmongOthers);
  ASSERT_THAT(store.entries(), SizeIs(2));
  EXPECT_EQ(store.entries().back().signature, "torch mismatch (value) at cumsum");
}

TEST_F(Cases, ABugThatLiesBehindACrashIsFoundWithItsCure) {
  compiler.faults = {{{"gelu("}, errorIn("torch/a.py:f"), "decomposition gelu"}, {{"cumsum("}}};
  Finding behind = findingOf(kGeluAmongOthers);
  behind.outcome = kWrongValue;
  behind.without = {"decomposition gelu"};
  meet(behind);
  EXPECT_EQ(store.entries().at(0).signature, "torch mismatch (value) at cumsum");
}

TEST_F(Cases, WhatOnlyACureCausesIsNoBug) {
  Finding finding = findingOf(kGelu);
  finding.outcome = kWrongValue;
  finding.without = {"decomposition gelu"};
  meet(finding);
  EXPECT_THAT(store.bugs(), IsEmpty());
}

TEST_F(Cases, AnErrorThatTakesTheCuredBugsPlaceIsNotListed) {
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}};
  compiler.onceCured = errorIn("torch/a.py:f");
  Finding finding = findingOf(kGelu);
  finding.outcome = *compiler.onceCured;
  finding.without = {"decomposition gelu"};
  meet(finding);
  ASSERT_THAT(store.entries(), SizeIs(1));
  EXPECT_EQ(store.entries().front().signature, "torch mismatch (value) at gelu");
}

TEST_F(Cases, TwoBugsOfOneOperatorAreTwoEntriesWithOrWithoutACure) {
  for (const std::string step : {"", "lowering sum"}) {
    Store own{Workdir(path("with " + step))};
    compiler.faults = {{{"sum(", "true"}, kWrongValue, step}, {{"sum(x)"}, kWrongValue, step}};
    minimize("input x f32[4]\ny = sum(x)\nreturn y", own);
    minimize("input x f32[4]\ny = sum(x, [0], true)\nreturn y", own);
    minimize("input x f64[4,3]\ns = sin(x)\ny = sum(s, [1], true)\nreturn y", own);
    EXPECT_THAT(own.entries(), SizeIs(2)) << step;
  }
}

TEST_F(Cases, ALoweringDoesNotSwallowASequence) {
  compiler.faults = {{{"sin(", "div("}, kWrongValue, "lowering div"},
                     {{"cumsum(", "div("}, kWrongValue, "lowering div"}};
  meet("input x f32[2]\ns = sin(x)\ny = div(s, x)\nreturn y");
  meet("input x f32[2]\ns = cumsum(x, 0)\ny = div(s, x)\nreturn y");
  EXPECT_THAT(store.entries(), SizeIs(2));
}

TEST_F(Cases, AnErrorNamesItsCauseUnlessItsFrameOnlyPassesItOn) {
  for (const auto& [frame, entries] :
       {std::pair{"torch/_inductor/scheduler.py:fuse", 1}, {"torch/_inductor/cpp_builder.py:run", 2}}) {
    Store own{Workdir(path(std::to_string(entries)))};
    compiler.faults = {{{"gelu("}, errorIn(frame)}, {{"cumsum("}, errorIn(frame)}};
    for (const std::string& body : {kGelu, std::string("input x f32[2]\ny = cumsum(x, 0)\nreturn y"), kGelu})
      minimize(body, own);
    EXPECT_THAT(own.entries(), SizeIs(entries)) << frame;
  }
}

TEST_F(Cases, AFaultOfEveryOperatorIsOneEntry) {
  compiler.faults = {{{"(x", "backward"}, wrong(Kind::Gradient)}};
  for (const std::string call : {"rsqrt(x)", "amin(x)", "mul(x, x)", "softmax(x, 0)"})
    meet("input x f32[3] requires_grad\ny = " + call + "\nreturn y\nbackward");
  EXPECT_THAT(store.entries(), SizeIs(1));
}

TEST_F(Cases, ResultsWithTheDigitsOfANarrowerFloatHaveOneCause) {
  const auto giving = [&](const std::string& call, double compiled) {
    Finding finding{.target = compiler.target,
                    .program = graphOf("input x f32[2,2]\ny = " + call + "\nreturn y"),
                    .outcome = kWrongValue};
    finding.outcome.mismatch->evidence = {1.236, compiled, 1.236};
    return finding;
  };
  EXPECT_TRUE(haveOneCause(giving("mm(x, x)", 1.234375), giving("softmax(x, 0)", 1.1171875 * 1.109375)));
  EXPECT_FALSE(haveOneCause(giving("mm(x, x)", 1.234375), giving("softmax(x, 0)", 1.2345)));
  EXPECT_FALSE(haveOneCause(giving("mm(x, x)", 1.234375), giving("softmax(x, 0)", 2.46875)));
}

TEST_F(Cases, AGraverCaseLeadsItsBugAndIsNewsBesideAnIgnoredOne) {
  const Outcome error = errorIn("torch/a.py:f");
  compiler.faults = {{{"neg(", "u16"}, error}, {{"gelu("}, error}};
  for (const bool isIgnored : {false, true}) {
    Store own{Workdir(path(isIgnored ? "ignored" : "open"))};
    const Bug mild = minimize("input x u16[2]\ny = clone(x)\nf = to(y, f32)\nz = neg(f)\nreturn z", own);
    if (isIgnored) own.change(mild.id, [](Case& one) { one.mark = {1, std::string(kIgnored)}; });
    Triage triage = newTriage(own);
    triage.submit(findingOf(kGelu));
    drain(triage);
    EXPECT_THAT(own.entries(), SizeIs(isIgnored ? 2 : 1));
    EXPECT_THAT(own.entries().front().program.operators(), ElementsAre("gelu"));
    EXPECT_EQ(statusOf(own.entries().front()), BugStatus::New);
  }
}

TEST_F(Cases, AWrongValueIsNoDuplicateOfAnIgnoredAliasing) {
  compiler.faults = {{{"gelu(", "add_("}, kWrongValue, "decomposition gelu"},
                     {{"gelu("}, wrong(Kind::Aliasing), "decomposition gelu"}};
  mark(minimize(kGelu).id, kIgnored);
  meet("input x f32[4]\ny = gelu(x)\nz = add_(x, 1)\nreturn y");
  EXPECT_EQ(statusOf(store.entries().front()), BugStatus::New);
}

TEST(Causes, OfAnAliasingThatAPassMakesGoByTheOperatorThatItReplaces) {
  const auto aliasing = [](const std::string& first, const std::string& last) {
    return Finding{.target = {.name = "torch"},
                   .program = graphOf("input x f32[2]\ninput z f32[2]\n" + first + "\ny = " + last + "\nreturn y"),
                   .outcome = wrong(Kind::Aliasing),
                   .reduced = true,
                   .bisection = {.cure = "pass remove_noop_ops"}};
  };
  EXPECT_TRUE(haveOneCause(aliasing("a = sinh(z)", "copy_(a, x)"), aliasing("a = cumsum(z, 0)", "copy_(a, x)")));
  EXPECT_FALSE(haveOneCause(aliasing("a = sinh(z)", "copy_(a, x)"), aliasing("a = sinh(z)", "clone(a)")));
}

Finding curedBy(Program program, const std::string& pass, std::vector<std::string> enablers = {}) {
  return {.target = {.name = "torch"},
          .program = std::move(program),
          .outcome = kWrongValue,
          .reduced = true,
          .bisection = {.stage = "inductor_pass", .cure = pass, .enablers = std::move(enablers)}};
}

TEST(Causes, OfAPassThatOverlooksAWriteGoByFamiliesAndTakeInScripts) {
  const auto writing = [](const std::string& calls) {
    return graphOf("input x f32[2,2]\ninput i i64[2] values=[0, 1]\n" + calls + "\ny = copy_(x, a)\nreturn y");
  };
  const Finding added = curedBy(writing("a = index_add(x, 0, i, x)"), "pass late", {"pass early"});
  const Graph put = writing("n = sinh(x)\na = index_put(x, [i], n)");
  EXPECT_TRUE(haveOneCause(added, curedBy(put, "pass late", {"pass early"})));
  EXPECT_FALSE(haveOneCause(added, curedBy(put, "pass late", {"pass other"})));
  EXPECT_FALSE(haveOneCause(added, curedBy(writing("a = mm(x, x)"), "pass late", {"pass early"})));
  const Script script{.source = "pass", .operators = {"slice", "index_copy", "add_"}};
  EXPECT_TRUE(haveOneCause(added, curedBy(script, "pass late", {"pass early"})));
  // A plug-in's one pass may hold many rewrites.
  EXPECT_FALSE(haveOneCause(curedBy(graphOf("input x f32[2]\ny = sinh(x)\nreturn y"), "pass late"),
                            curedBy(graphOf("input x f32[2]\ny = cosh(x)\nreturn y"), "pass late")));
}

TEST(Causes, BeforeTheBackendAreOneWhicheverItIs) {
  const auto with = [](const std::string& backend, const std::string& stage) {
    return Finding{.target = {.name = "torch", .settings = {.backend = backend}},
                   .program = graphOf("input x f32[2]\ny = sinh(x)\nreturn y"),
                   .outcome = kWrongValue,
                   .reduced = true,
                   .bisection = {.stage = stage}};
  };
  EXPECT_TRUE(haveOneCause(with("inductor", "aot_autograd"), with("aot_eager", "aot_autograd")));
  EXPECT_FALSE(haveOneCause(with("inductor", "aot_autograd"), with("vendor", "backend")));
}

TEST(Causes, OfAGradientFromAnOverwrittenInputHoldForAnyOperator) {
  const auto at = [](const std::string& call, const std::string& flag) {
    return Finding{.target = {.name = "torch"},
                   .program = graphOf("input x f32[2,2] requires_grad\ninput w f32[2,2] " + flag + "\ny = " + call +
                                      "(x, w)\nreturn y\nbackward"),
                   .outcome = wrong(Kind::Gradient),
                   .reduced = true};
  };
  EXPECT_TRUE(haveOneCause(at("mm", "overwritten"), at("linear", "overwritten")));
  EXPECT_FALSE(haveOneCause(at("mm", ""), at("linear", "")));
}

TEST_F(Cases, OfTwoPassesThatEachCureItTheLaterIsAtFault) {
  compiler.faults = {{{"sinh("}, kWrongValue, "pass late", 1, "pass early"}};
  const Bug bug = minimize("input x f32[2]\ny = sinh(x)\nreturn y");
  EXPECT_EQ(bug.bisection.culprit, "late");
  EXPECT_THAT(bug.bisection.enablers, ElementsAre("pass early"));
}

TEST(Causes, InAnothersBackendGoByWhatIsWrittenAndNotByTheViews) {
  const auto wrongIn = [](const std::string& body) {
    return Finding{.target = {.name = "torch", .settings = {.backend = "vendor"}},
                   .program = graphOf("input x f32[2,2]\n" + body + "\nreturn y"),
                   .outcome = kWrongValue,
                   .reduced = true,
                   .bisection = {.stage = "backend"}};
  };
  EXPECT_TRUE(haveOneCause(wrongIn("y = t(x)\nw = add_(y, 1)"), wrongIn("w = add_(x, 1)\ny = flatten(x)")));
  EXPECT_FALSE(haveOneCause(wrongIn("y = t(x)\nw = add_(y, 1)"), wrongIn("y = t(x)\nw = cumsum_(y, 0)")));
  EXPECT_FALSE(haveOneCause(wrongIn("v = t(x)\ny = sinh(v)"), wrongIn("v = flatten(x)\ny = sinh(v)")));
}

TEST_F(Cases, AFindingOfStridesWaitsForTheGraverOnes) {
  compiler.faults = {{{"gelu("}, wrong(Kind::Strides)}, {{"cumsum("}}};
  Triage triage = newTriage(store);
  triage.submit(findingOf(kGelu));
  triage.submit(findingOf("input x f32[2]\ns = sin(x)\ny = cumsum(s, 0)\nreturn y"));
  EXPECT_EQ(triage.backlog(), 1);
  while (announced.empty()) triage.advance();
  EXPECT_EQ(store.entries().at(0).outcome.label(), "mismatch (value)");
  EXPECT_EQ(store.pendingCount(), 1);
}

TEST_F(Cases, AHangTakesACampaignOnlyOneGainAtATime) {
  compiler.faults = {
      {{"cumsum("}, failedWith(Verdict::Timeout, {"Timeout", "no answer", "", std::string(kCompiledStage)})}};
  Triage triage = newTriage(store);
  triage.submit(findingOf(kGeluAmongOthers));
  while (store.bugs().empty() || store.bugs().at(0).program.length() == 4) ASSERT_TRUE(triage.advance());
  EXPECT_FALSE(store.bugs().at(0).reduced);
  drain(triage);
  EXPECT_THAT(store.bugs().at(0).program.operators(), ElementsAre("cumsum"));
}

TEST_F(Cases, ACampaignRunsWithAndWithoutCuresAndMakesOtherRepeatsRareButNotImpossible) {
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}, {{"sin(", "cumsum("}}};
  meet(kGelu);
  meet("input x f32[2]\ns = sin(x)\ny = cumsum(s, 0)\nreturn y");
  Random random(1);
  int withCures = 0;
  int repeatsRun = 0;
  for (int round = 0; round < 200; ++round) {
    const OpenBugs open(store, compiler.target, random);
    withCures += open.cures() == std::vector<std::string>{"decomposition gelu"} ? 1 : 0;
    repeatsRun +=
        open.turnsAway(graphOf("input x f32[2]\ns = sin(x)\ny = cumsum(s, 0)\nz = neg(y)\nreturn z"), random) ? 0 : 1;
    EXPECT_FALSE(open.turnsAway(graphOf("input x f32[2]\ny = cumsum(x, 0)\nreturn y"), random));
  }
  EXPECT_THAT(withCures, testing::AllOf(testing::Gt(70), testing::Lt(130)));
  EXPECT_THAT(repeatsRun, testing::AllOf(testing::Gt(5), testing::Lt(40)));
  compiler.faults.clear();
  for (const Bug& bug : store.entries(Store::Detail::Full)) retest(store, compiler, bug);
  EXPECT_THAT(openBugsOf(store, compiler.target), IsEmpty());
}

TEST_F(Cases, WhatEagerComputesStaysFiniteWhileItIsReduced) {
  compiler.faults = {{{"div(", "sqrt("}}};
  const Bug bug = minimize("input x f32[4] range=[1,2]\ns = sqrt(x)\ny = div(s, 7.5)\nreturn y");
  for (const auto& [name, tensor] : traceEager(bug.program.graph()).values)
    EXPECT_TRUE(tensor.isFinite()) << bug.program.text();
}

TEST_F(Cases, MarkingACaseMakesItAnEntry) {
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}};
  meet(kGelu);
  meet(kGeluAmongOthers);
  mark(store.entries().front().sameCause.at(0), kReported);
  EXPECT_THAT(store.entries(), SizeIs(2));
}

TEST_F(Cases, OneThatShowsOneTimeInTenIsFound) {
  compiler.faults = {{.words = {"gelu("}, .period = 10}};
  Finding finding = findingOf(kGeluAmongOthers);
  finding.outcome = kWrongValue;
  meet(finding);
  ASSERT_THAT(store.entries(), SizeIs(1));
  EXPECT_LT(store.entries().front().repeatRate, 0.3);
  EXPECT_THAT(store.entries().front().program.operators(), ElementsAre("gelu"));
}

TEST_F(Cases, OneThatNeverShowsAgainIsKeptButNotListed) {
  meet({.target = compiler.target, .program = graphOf(kGelu), .outcome = kWrongValue});
  EXPECT_THAT(store.bugs(), IsEmpty());
  EXPECT_THAT(store.cases(), SizeIs(1));
}

TEST_F(Cases, OneThatNeedsItsPackIsConfirmedWithIt) {
  compiler.faults = {{{"gelu(", "cumsum("}}};
  meet({.target = compiler.target,
        .program = graphOf(kGelu),
        .outcome = kWrongValue,
        .pack = graphOf(kGeluAmongOthers)});
  EXPECT_THAT(store.entries().at(0).program.operators(), ElementsAre("gelu", "cumsum"));
}

TEST_F(Cases, AFloodOfRepeatsIsSampledAndAllAreCounted) {
  compiler.faults = {{{"gelu("}, errorIn("torch/a.py:f")}};
  const Finding finding = findingOf(kGelu);
  Triage triage = newTriage(store);
  for (int i = 0; i < 1000; ++i) {
    triage.submit(finding);
    while (triage.advance()) {
    }
  }
  triage.flushHits();
  EXPECT_EQ(store.entries().at(0).hits, 1000);
  EXPECT_LE(store.cases().size(), 2);
  EXPECT_LT(compiler.compiles, 100);
}

TEST_F(Cases, EachStepIsStoredAndAnIdThatOutlastsItsCommandStays) {
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}};
  for (int steps = 0; steps < 4; ++steps) {
    Store own{Workdir(path(std::to_string(steps)))};
    Triage interrupted = newTriage(own);
    interrupted.submit(findingOf(kGeluAmongOthers));
    for (int i = 0; i < steps; ++i) interrupted.advance();
    const std::string id = own.cases().at(0).id;
    Triage next = newTriage(own);
    next.resume(compiler.target);
    drain(next);
    EXPECT_EQ(own.entries().at(0).id, id);
    EXPECT_EQ(own.entries().at(0).bisection.culprit, "gelu");
  }
}

TEST_F(Cases, MergingJoinsOneCauseAndKeepsTwoWithOneIdApart) {
  Store other{Workdir(path("other"))};
  compiler.faults = {{{"gelu("}, kWrongValue, "decomposition gelu"}};
  const Bug first = minimize(kGelu);
  compiler.faults = {{{"gelu(", "i64["}, kWrongValue, "decomposition gelu"},
                     {{"gelu("}, kWrongValue, "decomposition erf"}};
  const Bug namesake = minimize(kGelu, other);
  ASSERT_EQ(namesake.id, first.id);
  minimize("input i i64[2]\nx = to(i, f32)\ny = gelu(x)\nreturn y", other);
  absorb(store, other.cases());
  EXPECT_THAT(store.entries(), SizeIs(other.entries().size() + 1));
  EXPECT_EQ(store.findById(first.id).bisection.culprit, "gelu");
  for (const Absorbed& again : absorb(store, other.cases())) EXPECT_FALSE(again.hasChanged);
}

TEST_F(Cases, MergingTakesWhatIsUnconfirmedAndLaterWhatBecameOfIt) {
  compiler.faults = {{{"gelu("}}};
  Store task{Workdir(path("task"))};
  Triage triage = newTriage(task);
  triage.submit(findingOf(kGeluAmongOthers));
  const std::vector<Case> early = task.cases();
  absorb(store, early);
  EXPECT_EQ(store.pendingCount(), 1);
  drain(triage);
  absorb(store, task.cases());
  absorb(store, early);
  ASSERT_THAT(store.cases(), SizeIs(1));
  EXPECT_EQ(store.entries().at(0).hits, 1);
  EXPECT_TRUE(store.entries().at(0).reduced);
}

}  // namespace
}  // namespace tensift
