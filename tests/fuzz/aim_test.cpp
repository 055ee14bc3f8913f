#include "fuzz/aim.h"

#include "fuzz/generator.h"
#include "fuzz/mutators.h"
#include "graph/python.h"
#include "oracle/eager.h"
#include "support/error.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

using testing::ThrowsMessage;

// Generated programs, and mutants of parents that know nothing of the aim.
std::vector<Graph> programsOf(const Aim& aim) {
  Random random(1);
  std::vector<Graph> programs;
  for (int i = 0; i < 100; ++i) {
    const Graph parent = sampleProgram(random, 4);
    programs.push_back(buildSafely([&](const TrialHook& hook) { return generateProgram(random, 4, hook, aim); }));
    programs.push_back(
        buildSafely([&](const TrialHook& hook) { return mutate(parent, random.pick(mutators()), random, hook, aim); }));
  }
  return programs;
}

std::set<std::string_view> operatorsIn(const std::vector<Graph>& programs) {
  std::set<std::string_view> names;
  for (const Graph& program : programs) {
    for (const Node& node : program.nodes)
      names.insert(findOperator(node.op) ? findOperator(node.op)->name : "function");
  }
  return names;
}

TEST(Aim, KeepsToTheOperatorsNamed) {
  EXPECT_THAT(operatorsIn(programsOf(makeAim({"aten.roll", "add_", "conv2d"}, {}, {}, {}))),
              ElementsAre("add", "conv2d", "roll"));
  const auto scans = operatorsIn(programsOf(makeAim({"scan"}, {"cumsum"}, {}, {})));
  EXPECT_TRUE(scans.contains("cummax"));
  EXPECT_FALSE(scans.contains("cumsum"));
  for (const std::string_view name : scans) EXPECT_EQ(findOperator(name)->family, "scan");
}

TEST(Aim, KeepsTheDataToTheDTypesNamed) {
  std::set<DType> floats;
  for (const Graph& program : programsOf(makeAim({}, {}, {"bf16", "int8"}, {}))) {
    for (const Input& input : program.inputs) {
      if (isFloat(input.type.dtype) && !input.isNumber) floats.insert(input.type.dtype);
    }
  }
  EXPECT_THAT(floats, ElementsAre(DType::BF16));
}

TEST(Aim, SweepsEveryPairOnceInARound) {
  const Aim aim = makeAim({"neg", "abs", "flip"}, {}, {"f16", "i32"}, {});
  Random random(1);
  std::set<std::pair<std::string_view, DType>> pairs;
  for (uint64_t position = 40; position < 46; ++position) {
    std::optional<Graph> program;
    while (!program) program = sweepProgram(position, random, [](const Graph&) {}, aim);
    pairs.emplace(findOperator(program->nodes.at(0).op)->name, program->inputs.at(0).type.dtype);
  }
  EXPECT_EQ(pairs.size(), 6);
}

TEST(Aim, SweepsFunctionCallsAndOperatorsOnSparseTensors) {
  const Aim aim = makeAim({"neg", "to_sparse", "to_dense", "custom", "cond"}, {}, {"f32"}, {});
  Random random(1);
  std::set<std::string> last;
  for (uint64_t position = 0; position < 200; ++position) {
    if (const auto program = sweepProgram(position, random, [](const Graph&) {}, aim))
      last.insert(program->nodes.back().isCustom() ? "custom" : program->nodes.back().op);
  }
  EXPECT_THAT(last, testing::IsSupersetOf({"neg", "to_sparse", "to_dense", "custom", "cond"}));
}

TEST(Aim, SweepsDenseTensorsThroughSparseOperatorsThatTakeThem) {
  const Aim aim = makeAim({"to_sparse", "to_dense", "coalesce"}, {}, {"f32"}, {});
  Random random(1);
  std::set<std::string> first;
  for (uint64_t position = 0; position < 200; ++position) {
    const auto program = sweepProgram(position, random, [](const Graph&) {}, aim);
    if (program && !runEager(*program).failure) first.insert(program->nodes.front().op);
  }
  EXPECT_THAT(first, testing::UnorderedElementsAre("to_sparse", "to_dense"));
}

TEST(Aim, SetsOptionsAsPeopleSpellThem) {
  Graph graph = graphOf("option mode=\"max-autotune\"\noption dynamic=false\ninput x f32[2]\nreturn x");
  makeAim({}, {}, {},
          {"dynamic=True", "torch._inductor.config.cpp.simdlen=256", "max_autotune_gemm_backends=CPP,ATEN",
           "torch._dynamo.config.capture_scalar_outputs=1"})
      .setOptionsOf(graph);
  EXPECT_EQ(compileExpression(parseGraph(printGraph(graph)), {}),
            "torch._dynamo.config.patch(capture_scalar_outputs=1)(torch.compile(program, dynamic=True, "
            R"(options={"cpp.simdlen": 256, "max_autotune_gemm_backends": "CPP,ATEN"})))");
}

TEST(Aim, NamesWhatIsWrongWithIt) {
  const auto saying = [](const std::string& words) { return ThrowsMessage<InputError>(HasSubstr(words)); };
  EXPECT_THAT([] { makeAim({"sofmax"}, {}, {}, {}); }, saying("did you mean 'softmax'"));
  EXPECT_THAT([] { makeAim({}, {}, {"f31"}, {}); }, saying("'f31' is none of"));
  EXPECT_THAT([] { makeAim({"roll"}, {"roll"}, {}, {}); }, saying("leave no operator"));
  EXPECT_THAT([] { makeAim({"bitwise_and"}, {}, {"f32"}, {}); }, saying("leave no operator"));
  for (const std::string setting : {"freezing", "freezing=", "=1", "a b=1"})
    EXPECT_THAT([&] { makeAim({}, {}, {}, {setting}); }, saying("is not KEY=VALUE"));
  EXPECT_THAT([] { makeAim({}, {}, {}, {"mode=max-autotune", "freezing=1"}); }, saying("not both"));
  Random random(1);
  EXPECT_THAT([&] { generateProgram(random, 2, [](const Graph&) {}, makeAim({"coalesce"}, {}, {}, {})); },
              saying("no program"));
}

}  // namespace
}  // namespace tensift
