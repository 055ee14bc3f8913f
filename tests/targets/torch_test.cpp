#include "fuzz/generators/generator.h"
#include "fuzz/generators/names.h"
#include "fuzz/schedule/recorded_patterns.h"
#include "graph/ops/catalogue.h"
#include "oracle/judge/judge.h"
#include "support/text.h"
#include "targets/supervised_target.h"
#include "tests/helpers.h"
#include "triage/triage.h"
#include "triage/workers.h"

namespace tensift {
namespace {

// In-place and out= forms, modes and functions, which have spellings of their own.
TEST(TorchRunner, PythonAcceptsGeneratedProgramsAsTheyAreEmitted) {
  SupervisedTarget target(torchSpec("eager"));
  Random random(1);
  for (int i = 0; i < 300; ++i) {
    const Graph graph = sampleProgram(random, 8);
    // A later shape may depend on what uninitialised memory holds.
    const auto isUninitialised = [](const Node& node) { return (traitsOf(node) & kUnspecified) != 0; };
    if (runEager(graph).failure || std::ranges::any_of(graph.nodes, isUninitialised)) continue;
    const Outcome outcome = target.run(graph);
    EXPECT_NE(outcome.verdict, Verdict::Invalid) << outcome.message << "\n" << printGraph(graph);
  }
}

TEST(TorchRunner, RunningStatisticsMayRoundOtherwiseButNotBeWrong) {
  const Graph graph = graphOf(
      "input x f32[2,16,9] seed=1\ninput m f32[16] seed=2\ninput v f32[16] range=[1,2]\n"
      "y = instance_norm(x, none, none, m, v, true, 0.1, 1e-05, false)\nreturn y");
  const Outcome outcome = SupervisedTarget(torchSpec()).run(graph);
  EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message;

  const RunResult eager = runEager(graph);
  RunResult wrong = eager;
  for (Observation& observation : wrong.observations) {
    if (observation.slot == Slot{Slot::Role::InputAfter, 0, 2})
      observation.tensor.cells[0] = realCell(observation.tensor.number(0) + 0.01);
  }
  EXPECT_EQ(judge(graph, eager, wrong, runEager).label(), "mismatch (mutation)");
}

TEST(TorchRunner, PythonAcceptsOutForAReductionOfEverything) {
  SupervisedTarget target(torchSpec("eager"));
  for (const std::string op : {"sum", "prod", "mean", "nansum", "max", "amin", "median"}) {
    const Outcome outcome = target.run(graphOf("input x f32[2,3]\ninput o f32[]\ny = " + op + "(x, out=o)\nreturn y"));
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << op << ": " << outcome.message;
  }
}

TEST(TorchRunner, RunsEveryFeatureOfTheFormatOnInductor) {
  SupervisedTarget target(torchSpec());
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long programs take several lines
  const std::vector<std::string> programs{
      "input lambda f32[3] values=[nan, -inf, 1]\ntorch = nan_to_num(lambda)\nF = gelu(torch)\nreturn F, torch",
      "input x f32[40,40] strides=[1,40]\ninput b bool[2000]\ninput e i8[0,2]\ny = neg(x)\nz = any(b)\nreturn y, z, e",
      "input x f32[2,3]\ninput row f32[3] shares=x offset=3\ny = mul_(row, 2)\nz = sum(x)\nreturn z",
      "input x f32[4] requires_grad dynamic=[0]\ny = sin(x)\nreturn y\nbackward\ncall\ninput x f32[7] requires_grad",
      "option fullgraph=true\noption cpp.simdlen=1\ninput x f32[1,4,4]\ny = avg_pool2d(x, [2, 2])\nreturn y",
      "input z c64[3]\ninput q f8e4m3[3]\ninput u u16[3]\na = abs(z)\nb = to(q, f32)\nc = to(u, i64)\nreturn a, b, c, "
      "z, q",
      "with inference_mode\nwith autocast=bf16\ninput x f32[4,4]\ny = mm(x, x)\nreturn y",
      "input x f32[4]\ninput s = 0.5\ninput o f32[4]\ny = mul(x, s, out=o)\nreturn y\ncall\ninput s = 3",
      "function f(a)\n b = sin(a)\n return b\nfunction g_(a)\n b = add_(a, 1)\n return a\nfunction h(a) out_variant\n "
      "b = neg(a)\n return b\n"
      "input x f32[4]\ninput p bool[]\nu = cond(p, f, h, [x])\nv = custom.g_(u)\nw = custom.h(v)\ny = "
      "custom.f(w)\nreturn y",
      "function f(a)\n b = gelu(a)\n return b\ninput x f32[4]\ninput p bool[]\ny = cond(p, f, f, [x])\nreturn y",
      "input x f32[4,6,2,5]\ninput m f32[4,2,3]\nd = diagonal(x, 2, 1, 3)\nb = logical_and(d, m)\ny, z = chunk(b, "
      "2)\nreturn y, z",
      "option fallback_random=true\ninput x f32[8]\ny = rand_like(x)\nreturn y",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& program : programs) {
    const Outcome outcome = target.run(graphOf(program));
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << program << "\n" << outcome.message;
  }
  EXPECT_EQ(target.run(graphOf("input x f32[2]\ny = mm(x, x)\nreturn y")).verdict, Verdict::Invalid);
  EXPECT_EQ(target.run(graphOf("input x f32[2,3]\nu = unfold(x, -1, 3, 2)\ny = ceil_(u)\nreturn y")).verdict,
            Verdict::Unsupported);
  EXPECT_EQ(target.run(graphOf("input x f32[8]\ny = rand_like(x)\nreturn y")).verdict, Verdict::Inconclusive);
  EXPECT_THAT([&] { target.run(graphOf("option no_such_option=1\ninput x f32[2]\nreturn x")); },
              testing::ThrowsMessage<InputError>(HasSubstr("no_such_option")));

  const Environment environment = target.environment();
  EXPECT_THAT(environment.at("torch"), testing::StartsWith(target.spec().release));
  EXPECT_NE(environment.at("vector_isa"), "none");
}

TEST(TorchRunner, NoiseThatOnlyAllRerunsExplainIsNotStored) {
  setenv("PYTHONPATH", sourcePath("tests/data").c_str(), 1);
  setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
  Workers workers;
  SupervisedTarget& target = workers.of(torchSpec("faulty_backends:wrong_value")).target();
  // The backend's error is a last place of the products, which a few reruns leave unmoved in some elements.
  const Graph graph = graphOf(
      "input x f32[60000] range=[0,1]\na = cos(x)\nb = cos(x)\np = mul(a, 1e5)\nq = mul(b, 1e5)\nd = sub(p, q)\nreturn "
      "d");
  const Outcome hasty = target.run(graph, {.limitsReruns = true});
  ASSERT_TRUE(hasty.isBug());
  const ScratchFolder folder;
  Store store{Workdir(folder.path())};
  EXPECT_FALSE(Triage(store, workers.executors()).finish({target.spec(), {}, graph, hasty}));
  EXPECT_THAT(store.cases(), IsEmpty());
}

TEST(TorchRunner, GoesOnAfterADeathAndAfterAHang) {
  setenv("PYTHONPATH", sourcePath("tests/data").c_str(), 1);
  setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
  const Graph harmless = graphOf("input x f32[2]\ny = sin(x)\nreturn y");
  const Graph fatal = graphOf("input x f32[2]\ny = cos(x)\nreturn y");

  SupervisedTarget dying(torchSpec("faulty_backends:segfaults"));
  const Outcome death = dying.run(fatal);
  EXPECT_EQ(death.message, "SIGSEGV: the process died");
  EXPECT_THAT(death.failure->trace, HasSubstr("faulty_backends.py"));
  EXPECT_EQ(dying.run(harmless).verdict, Verdict::Ok);

  TargetSpec impatient = torchSpec("faulty_backends:hangs");
  impatient.timeoutSeconds = 2;
  SupervisedTarget hanging(impatient);
  EXPECT_EQ(hanging.run(fatal).message, "Timeout: no answer within 4 s");
  EXPECT_EQ(hanging.run(harmless).verdict, Verdict::Ok);
}

TEST(ReadNumbers, AndInPlaceForeachAndDTypeViewsAreCompiledAndRight) {
  SupervisedTarget target(torchSpec("aot_eager"));
  const Outcome outcome = target.run(
      graphOf("option dynamo.capture_scalar_outputs=true\ninput x f32[2,3]\ninput y f32[6]\ninput n i64[] values=[4]\n"
              "a = reshape(y, [x.size(1), x.size(0)])\nb, c = _foreach_add_([a, x], n.item())\nd = _foreach_neg_([c])\n"
              "e = view(d, i32)\nreturn b, e"));
  EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message;
}

TEST(TorchTarget, TakesEveryFlagOfAnInputAndOtherChoices) {
  SupervisedTarget target(torchSpec());
  for (const char* body : {
           "input x f32[5,3] dynamic=[0] unbacked\ny = sum(x, [0])\nreturn y\ncall\ninput x f32[9,3] dynamic=[0] "
           "unbacked",
           "option freezing=true\nwith no_grad\ninput x f32[2,3]\ninput w f32[4,3] parameter\ny = linear(x, w)\nreturn "
           "y",
           "input x f32[4] overwritten\ninput w f32[] requires_grad\na = add(x, w)\ny = exp(a)\nreturn y\nbackward",
           "option other_choices=1\noption debug_index_asserts=true\noption test_configs.static_cpp_dtype_assert=true\n"
           "input x f32[3,20]\ny = softmax(x, 1)\nreturn y",
           "function both_(a, b)\n c = mul_(a, 2)\n d = add_(b, a)\n return a, b\ninput x f32[4]\ninput y f32[4]\n"
           "p, q = custom.both_(x, y)\nz = neg(q)\nreturn z",
       }) {
    const Outcome outcome = target.run(graphOf(body), {.shortcut = Shortcut::QuickBuild});
    EXPECT_FALSE(outcome.isBug() || outcome.verdict == Verdict::Invalid) << outcome.message << "\n" << body;
  }
}

TEST(TorchRunner, WritesThroughASubclassAndUnwrapsItsResults) {
  const Graph graph = graphOf("option subclass=true\ninput x f32[4]\ny = add_(x, 1)\nz = sin(y)\nreturn z");
  const Outcome outcome = SupervisedTarget(torchSpec("aot_eager")).run(graph);
  EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message;
}

TEST(SamplesGenerator, MakesProgramsOfMostOperatorsFromPyTorchsOwnSamples) {
  const size_t generator = generatorNumber("samples");
  const std::vector<Json> samples = recordedPatterns(generators()[generator], torchSpec(), 1);
  std::set<std::string> operators;
  for (const Json& sample : samples) operators.insert(sample["nodes"][0]["op"]);
  EXPECT_GT(operators.size(), 250);
  SampleOrders orders{1, 0, "samples"};
  orders.patterns = {samples.begin(), samples.begin() + 20};
  EXPECT_THAT(parseGraph(SupervisedTarget(TargetSpec{}).generate(orders)).nodes, Not(IsEmpty()));
}

TEST(PatternsGenerator, MakesProgramsThatFireTheRegisteredPatterns) {
  const GeneratorInfo& generator = generators()[generatorNumber("patterns")];
  const std::vector<Json> patterns = recordedPatterns(generator, torchSpec(), 0);
  ASSERT_GT(patterns.size(), 60);
  EXPECT_THAT(recordedPatterns(generator, torchSpec("aot_eager"), 0), IsEmpty());
  SupervisedTarget target(torchSpec());
  Random random(1);
  size_t made = 0;
  std::set<std::string> fired;
  for (const Json& pattern : patterns) {
    const auto graph = tryGenerator(generatorNumber("patterns"),
                                    {.random = random, .onTrial = [](const Graph&) {}, .pattern = &pattern});
    made += graph ? 1 : 0;
    if (!graph || made % 2 == 0) continue;
    for (const std::string& step : target.run(*graph, {std::string(kPassesStage)}).steps) {
      if (step.starts_with("pattern ")) fired.insert(step);
    }
  }
  EXPECT_GT(made, patterns.size() * 3 / 4);
  EXPECT_GE(fired.size(), 12) << testing::PrintToString(fired);
}

// Each block says in a comment which of Inductor's rewrites it is there for. One without is there to be fused.
TEST(ModelBlocks, FireThePatternsThatTheyName) {
  SupervisedTarget target(torchSpec());
  int named = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(sourcePath("corpus/blocks"))) {
    const std::string text = readFile(entry);
    const Outcome outcome = target.run(parseGraph(text), {std::string(kPassesStage)});
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << entry << outcome.message;

    const std::string mark = "# fires: ";
    if (text.find(mark) == std::string::npos) continue;
    const std::string pattern(firstLine(text.substr(text.find(mark) + mark.size())));
    EXPECT_THAT(outcome.steps, testing::Contains(testing::StartsWith(pattern))) << entry;
    ++named;
  }
  EXPECT_GT(named, 0);
}

}  // namespace
}  // namespace tensift
