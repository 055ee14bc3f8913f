#include "fuzz/generate/generator_filter.h"

#include "emit/python.h"
#include "fuzz/generators/names.h"
#include "fuzz/generators/random.h"
#include "fuzz/mutate/mutators.h"
#include "oracle/eager/eager.h"
#include "support/error.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

using testing::ThrowsMessage;

// Generated programs, and mutants of parents that know nothing of the filter.
std::vector<Graph> programsOf(const GeneratorFilter& filter) {
  Random random(1);
  std::vector<Graph> programs;
  for (int i = 0; i < 100; ++i) {
    const Graph parent = sampleProgram(random, 4);
    programs.push_back(buildSafely([&](const TrialHook& hook) { return generateProgram(random, 4, hook, filter); }));
    programs.push_back(buildSafely(
        [&](const TrialHook& hook) { return mutate(parent, random.pick(mutators()), random, hook, filter); }));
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

TEST(GeneratorFilter, KeepsToTheOperatorsNamed) {
  EXPECT_THAT(operatorsIn(programsOf(makeFilter({"aten.roll", "add_", "conv2d"}, {}, {}, {}))),
              ElementsAre("add", "conv2d", "roll"));
  const auto scans = operatorsIn(programsOf(makeFilter({"scan"}, {"cumsum"}, {}, {})));
  EXPECT_TRUE(scans.contains("cummax"));
  EXPECT_FALSE(scans.contains("cumsum"));
  for (const std::string_view name : scans) EXPECT_EQ(findOperator(name)->family, "scan");
}

TEST(GeneratorFilter, KeepsTheDataToTheDTypesNamed) {
  std::set<DType> floats;
  for (const Graph& program : programsOf(makeFilter({}, {}, {"bf16", "int8"}, {}))) {
    for (const Input& input : program.inputs) {
      if (isFloat(input.type.dtype) && !input.isNumber) floats.insert(input.type.dtype);
    }
  }
  EXPECT_THAT(floats, ElementsAre(DType::BF16));
}

std::optional<Graph> sweepAt(uint64_t position, Random& random, const GeneratorFilter& filter) {
  return tryGenerator(generatorNumber("sweep"), {random, [](const Graph&) {}, filter, std::nullopt, position});
}

TEST(GeneratorFilter, SweepsEveryPairOnceInARound) {
  const GeneratorFilter filter = makeFilter({"neg", "abs", "flip"}, {}, {"f16", "i32"}, {});
  Random random(1);
  std::set<std::pair<std::string_view, DType>> pairs;
  for (uint64_t position = 160; position < 184; position += 4) {
    std::optional<Graph> program;
    while (!program) program = sweepAt(position, random, filter);
    pairs.emplace(findOperator(program->nodes.at(0).op)->name, program->inputs.at(0).type.dtype);
  }
  EXPECT_EQ(pairs.size(), 6);
}

TEST(GeneratorFilter, SweepsFunctionCallsAndOperatorsOnSparseTensors) {
  const GeneratorFilter filter = makeFilter({"neg", "to_sparse", "to_dense", "custom", "cond"}, {}, {"f32"}, {});
  Random random(1);
  std::set<std::string> last;
  for (uint64_t position = 0; position < 400; ++position) {
    if (const auto program = sweepAt(position, random, filter))
      last.insert(program->nodes.back().isCustom() ? "custom" : program->nodes.back().op);
  }
  EXPECT_THAT(last, testing::IsSupersetOf({"neg", "to_sparse", "to_dense", "custom", "cond"}));
}

TEST(GeneratorFilter, SweepsDenseTensorsThroughSparseOperatorsThatTakeThem) {
  const GeneratorFilter filter = makeFilter({"to_sparse", "to_dense", "coalesce"}, {}, {"f32"}, {});
  Random random(1);
  std::set<std::string> first;
  for (uint64_t position = 0; position < 400; ++position) {
    const auto program = sweepAt(position, random, filter);
    if (program && !runEager(*program).failure) first.insert(program->nodes.front().op);
  }
  EXPECT_THAT(first, testing::UnorderedElementsAre("to_sparse", "to_dense"));
}

TEST(GeneratorFilter, SetsOptionsAsPeopleSpellThem) {
  Graph graph = graphOf("option mode=\"max-autotune\"\noption dynamic=false\ninput x f32[2]\nreturn x");
  makeFilter({}, {}, {},
             {"dynamic=True", "torch._inductor.config.cpp.simdlen=256", "max_autotune_gemm_backends=CPP,ATEN",
              "torch._dynamo.config.capture_scalar_outputs=1"})
      .setOptionsOf(graph);
  EXPECT_EQ(compileExpression(parseGraph(printGraph(graph)), {}),
            "torch._dynamo.config.patch(capture_scalar_outputs=1)(torch.compile(program, dynamic=True, "
            R"(options={"cpp.simdlen": 256, "max_autotune_gemm_backends": "CPP,ATEN"})))");
}

TEST(GeneratorFilter, NamesWhatIsWrongWithIt) {
  const auto saying = [](const std::string& words) { return ThrowsMessage<InputError>(HasSubstr(words)); };
  EXPECT_THAT([] { makeFilter({"sofmax"}, {}, {}, {}); }, saying("did you mean 'softmax'"));
  EXPECT_THAT([] { makeFilter({}, {}, {"f31"}, {}); }, saying("'f31' is none of"));
  EXPECT_THAT([] { makeFilter({"roll"}, {"roll"}, {}, {}); }, saying("leave no operator"));
  EXPECT_THAT([] { makeFilter({"bitwise_and"}, {}, {"f32"}, {}); }, saying("leave no operator"));
  for (const std::string setting : {"freezing", "freezing=", "=1", "a b=1"})
    EXPECT_THAT([&] { makeFilter({}, {}, {}, {setting}); }, saying("is not KEY=VALUE"));
  EXPECT_THAT([] { makeFilter({}, {}, {}, {"mode=max-autotune", "freezing=1"}); }, saying("not both"));
  Random random(1);
  EXPECT_THAT([&] { generateProgram(random, 2, [](const Graph&) {}, makeFilter({"coalesce"}, {}, {}, {})); },
              saying("no program"));
}

}  // namespace
}  // namespace tensift
