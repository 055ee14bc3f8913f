#include "fuzz/schedule/novelty_scheduler.h"

#include "fuzz/generators/names.h"
#include "fuzz/schedule/decomposition_precheck.h"
#include "fuzz/schedule/features.h"
#include "fuzz/schedule/generator_scheduler.h"
#include "fuzz/schedule/packing.h"
#include "oracle/eager/eager.h"
#include "support/error.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Candidate candidateOf(const std::string& body) {
  const Graph graph = graphOf(body);
  return {.graph = graph, .features = featuresOf(graph), .isRejected = runEager(graph).failure.has_value()};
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
  const auto rejected = [](const std::string& type) {
    return featuresOf(graphOf("input x " + type + "\ny = mm(x, x)\nreturn y"));
  };
  EXPECT_EQ(rejected("f32[2,3]"), rejected("f32[4,5]"));
  EXPECT_NE(rejected("f32[2,3]"), rejected("f32[2]"));
}

TEST(Features, TellEverySettingApart) {
  const auto of = [](const std::string& before, const std::string& after) {
    return featuresOf(graphOf(before + "\ninput x f32[2] requires_grad\ny = sin(x)\nreturn y\n" + after));
  };
  const std::set all{
      of("", ""),         of("with no_grad", ""), of("with inference_mode", ""), of("with autocast=bf16", ""),
      of("", "backward"), of("", "call")};
  EXPECT_EQ(all.size(), 6);
}

TEST(GeneratorScheduler, SharesTimeByYieldAboveAFloor) {
  const size_t fruitful = generatorNumber("mutants");
  const auto shareOfTime = [&](bool isGuided, double yield) {
    GeneratorScheduler scheduler({"random", "mutants"}, false, isGuided);
    std::map<bool, double> time;
    for (int turn = 0; turn < 5000; ++turn) {
      const size_t chosen = scheduler.choose();
      const double cost = chosen == fruitful ? 10 : 1;
      scheduler.note(chosen, cost, chosen == fruitful ? yield : 0);
      time[chosen == fruitful] += cost;
    }
    return time[true] / (time[true] + time[false]);
  };
  const double own = generators()[fruitful].weightInProcess;
  const double weight = own / (own + generators()[generatorNumber("random")].weightInProcess);
  EXPECT_NEAR(shareOfTime(true, 0), weight, 0.01);
  EXPECT_NEAR(shareOfTime(true, 1), (weight + 1) / 2, 0.01);
  EXPECT_NEAR(shareOfTime(false, 1), weight, 0.01);
}

TEST(GeneratorScheduler, GivesUpOnGeneratorsThatMakeNothing) {
  GeneratorScheduler scheduler({"random", "sweep"}, true, true);
  const size_t first = scheduler.choose();
  const auto failOften = [&] {
    for (int turn = 0; turn < 4; ++turn) scheduler.noteFailure(scheduler.choose());
  };
  failOften();
  EXPECT_NE(scheduler.choose(), first);
  EXPECT_THROW(failOften(), InputError);
}

TEST(GeneratorScheduler, JobsStartWithDifferentGenerators) {
  std::vector<size_t> firsts;
  for (size_t job = 0; job < 4; ++job) {
    GeneratorScheduler scheduler({"random", "sweep", "alias"}, true, true);
    scheduler.stagger(job);
    firsts.push_back(scheduler.choose());
  }
  EXPECT_THAT(firsts, ElementsAre(generatorNumber("random"), generatorNumber("sweep"), generatorNumber("alias"),
                                  generatorNumber("random")));
}

TEST(NoveltyScheduler, PrefersWhatIsUntriedAndBacksOffFromRepeats) {
  NoveltyScheduler novelty;
  EXPECT_THAT(operatorsOf(novelty.choose({applying("sin"), applying("sin"), applying("cos"), applying("cos")}, 2)),
              testing::UnorderedElementsAre("sin", "cos"));
  EXPECT_THAT(operatorsOf(novelty.choose({applying("exp"), applying("sin")}, 1)), ElementsAre("exp"));
  novelty.noteRepeat(applying("cos"));
  EXPECT_THAT(operatorsOf(novelty.choose({applying("sin"), applying("cos")}, 1)), ElementsAre("sin"));
  novelty.noteFocus(applying("sin"), 1);
  EXPECT_THAT(operatorsOf(novelty.choose({applying("sin"), applying("tan")}, 1)), ElementsAre("sin"));
}

TEST(NoveltyScheduler, GoesOnFromWhatOthersHaveTried) {
  const ScratchFolder scratch;
  for (const char* op : {"sin", "cos"}) {
    NoveltyScheduler other;
    other.choose({applying(op)}, 1);
    other.tried().shareThrough(scratch.path() / "tried");
  }
  NoveltyScheduler later;
  later.tried().takeIn(scratch.path() / "tried");
  EXPECT_THAT(operatorsOf(later.choose({applying("sin"), applying("exp"), applying("cos")}, 1)), ElementsAre("exp"));
}

TEST(NoveltyScheduler, KeepsCostlySettingsToTheirShare) {
  std::vector<Candidate> candidates;
  for (const char* op : {"sin", "cos", "tan", "exp", "abs", "neg", "erf", "relu", "tanh", "floor"}) {
    candidates.push_back(applying(op));
    candidates.push_back(applying(op, "f64[4] dynamic=[0]"));
  }
  const auto isDynamic = [](const Candidate& one) { return !one.graph.inputs[0].dynamicDims.empty(); };
  EXPECT_EQ(std::ranges::count_if(NoveltyScheduler().choose(candidates, 10), isDynamic), 1);
}

TEST(DecompositionPrecheck, RaisesEachSuspicionMoreAndMoreRarely) {
  DecompositionPrecheck precheck;
  const PackResult wrong{{{Verdict::Mismatch, "", {}, Mismatch{}}}};
  std::vector<Candidate> candidates(70, applying("sin"));
  for (Candidate& candidate : candidates) precheck.weigh(candidate, wrong);
  EXPECT_EQ(std::ranges::count_if(candidates, &Candidate::isSuspect), 3);
  EXPECT_EQ(NoveltyScheduler().choose(candidates, 1).size(), 3);
}

TEST(DecompositionPrecheck, DoesNotClearWhatItCannotSee) {
  Candidate dense = applying("fft_fft");
  Candidate sparse = applying("to_sparse");
  for (Candidate* candidate : {&dense, &sparse}) DecompositionPrecheck().weigh(*candidate, {{{Verdict::Ok}}});
  EXPECT_FALSE(dense.isLowered);
  EXPECT_FALSE(dense.isSuspect);
  EXPECT_TRUE(sparse.isLowered);
  EXPECT_TRUE(sparse.isSuspect);
}

TEST(Packing, JoinsOnlyProgramsThatCannotDisturbEachOther) {
  const auto groups = groupForPacks(
      {applying("sin"), applying("rand_like"), applying("exp", "f32[4] requires_grad"), applying("tan"),
       candidateOf("option dynamic=true\ninput x f32[4]\ny = abs(x)\nreturn y"),
       candidateOf("input x f32[4]\ny = neg(x)\nreturn y\ncall\ninput x f32[5]"),
       candidateOf("input x f32[4]\ny = cos(x)\nreturn y\ncall\ninput x f32[4] seed=3"),
       candidateOf("input x f32[2]\ny = mm(x, x)\nreturn y")},
      [](const Candidate& candidate) { return candidate.graph.nodes[0].op == "tan"; }, 10);
  ASSERT_EQ(groups.size(), 7);
  EXPECT_THAT(operatorsOf(groups[0]), ElementsAre("sin", "cos"));
}

TEST(Packing, ACrashedPackIsHalvedUnlessItIsSmall) {
  const auto sizesOfParts = [](size_t members) {
    std::vector<size_t> sizes;
    for (const auto& part : partsOfCrashedPack(std::vector(members, applying("sin")))) sizes.push_back(part.size());
    return sizes;
  };
  EXPECT_THAT(sizesOfParts(59), ElementsAre(30, 29));
  EXPECT_THAT(sizesOfParts(3), ElementsAre(1, 1, 1));
}

}  // namespace
}  // namespace tensift
