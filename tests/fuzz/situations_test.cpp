#include "fuzz/situations/situations.h"

#include <fmt/ranges.h>

#include <set>

#include "fuzz/generate/further_calls.h"
#include "fuzz/generators/names.h"
#include "graph/ir/ordinary.h"
#include "oracle/eager/eager.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

const TrialHook kNoHook = [](const Graph&) {};

const std::string kSubject =
    "input x f32[2,4,3,6]\ninput y f32[2,4,3,6]\na = add(x, y)\nb = mul(a, 1.5)\nc = reshape(b, [2, 12, 6])\n"
    "d = slice(c, 2, 1, 4)\n";

Graph subjectFor(std::string_view situation) {
  if (situation.starts_with("overlap")) return graphOf(kSubject + "e = add_(x, 1)\nreturn d");
  if (situation != "overwritten input") return graphOf(kSubject + "return d");
  return graphOf("input x f32[4] requires_grad\ny = sin(x)\nreturn y\nbackward");
}

// Each as it reads back from its text.
std::vector<Graph> inSituation(std::string_view name) {
  const Situation& situation = *std::ranges::find(situations(), name, &Situation::name);
  Random random(1);
  std::vector<Graph> programs;
  for (int tries = 0; tries < 60; ++tries) {
    Graph graph = subjectFor(name);
    if (putInto(situation, graph, {random, kNoHook})) programs.push_back(parseGraph(printGraph(graph)));
  }
  return programs;
}

std::string textOf(const std::vector<Graph>& programs) {
  std::string text;
  for (const Graph& graph : programs) text += printGraph(graph);
  return text;
}

TEST(Situations, EachAppliesAndLeavesAValidProgramOnOrdinaryInputs) {
  for (const Situation& situation : situations()) {
    const std::vector<Graph> programs = inSituation(situation.name);
    EXPECT_GT(programs.size(), 30) << situation.name;
    const auto isChanged = [&](const Graph& one) { return printGraph(one) != printGraph(subjectFor(situation.name)); };
    EXPECT_GT(std::ranges::count_if(programs, isChanged), 25) << situation.name;
    for (const Graph& graph : programs) {
      EXPECT_FALSE(runEager(graph).failure) << printGraph(graph);
      EXPECT_EQ(edgeCaseIn(graph), "") << printGraph(graph);
    }
  }
}

TEST(Situations, ReachWhatTheirNamesSay) {
  const auto signs = std::to_array<std::array<const char*, 2>>({
      {"made operand", "= full("},
      {"made operand", "= arange("},
      {"relaid value", "torch.channels_last"},
      {"later write", "= copy_("},
      {"later write", "= custom."},
      {"later write", "= unfold("},
      {"odd layouts", "strides=[72,1,24,4]"},
      {"overlapping inputs", "shares="},
      {"backward", "\nbackward"},
      {"overwritten input", " overwritten"},
      {"frozen weights", " parameter"},
      {"subclass", "option subclass=true"},
      {"options", "other_choices="},
      {"options", "debug_index_asserts=true"},
      {"symbolic sizes", " // "},
      {"symbolic sizes", "dynamic=true"},
      {"symbolic sizes", " unbacked"},
      {"other size later", "\ncall"},
      {"overlap later", "shares="},
  });
  for (const auto& [situation, sign] : signs)
    EXPECT_NE(textOf(inSituation(situation)).find(sign), std::string::npos) << situation << ": " << sign;
}

TEST(Situations, ThoseThatAddNoEffectKeepTheResult) {
  const std::vector<double> wanted = numbersOf(runEager(subjectFor("")).observations.front().tensor);
  for (const char* name : {"identity step", "relaid value", "other outputs", "symbolic sizes"}) {
    for (const Graph& graph : inSituation(name))
      EXPECT_EQ(numbersOf(runEager(graph).observations.front().tensor), wanted) << printGraph(graph);
  }
}

TEST(Situations, ASymbolicProgramIsCalledAtManySizes) {
  const std::vector<Graph> programs = inSituation("symbolic sizes");
  const auto hasManyShapes = [](const Graph& graph) {
    std::set<Shape> shapes;
    for (size_t call = 0; call < graph.callCount(); ++call) shapes.insert(graph.inputsOfCall(call).front().type.shape);
    return shapes.size() >= 6;
  };
  EXPECT_GT(std::ranges::count_if(programs, hasManyShapes), programs.size() / 2);
}

TEST(Situations, MeetEveryGeneratorOfSequences) {
  for (const char* generator : {"small", "fusion", "alias", "kernels", "reductions", "calls", "chains"}) {
    Random random(1);
    std::string text;
    for (uint64_t position = 0; position < 200; ++position) {
      const auto graph = tryGenerator(generatorNumber(generator), {random, kNoHook, kNoFilter, std::nullopt, position});
      text += graph ? printGraph(*graph) : "";
    }
    for (const char* sign : {"\nbackward", "= copy_(", "strides=", "\ncall"})
      EXPECT_NE(text.find(sign), std::string::npos) << generator << ": " << sign;
  }
}

TEST(ValueCalls, HoldOrdinaryValuesOfTheirKindAtTheSameSizes) {
  Random random(1);
  const auto valuesOf = [&](const std::string& dtype, OrdinaryValues kind) {
    Graph graph = graphOf("input x " + dtype + "[40]\nreturn x");
    graph.inputs = sampleValueCall(random, graph.inputs, kind);
    EXPECT_EQ(edgeCaseIn(graph), "");
    return numbersOf(runEager(graph).observations.front().tensor);
  };
  using testing::Each;
  for (const char* dtype : {"f32", "i8"}) {
    EXPECT_THAT(valuesOf(dtype, OrdinaryValues::Positive), Each(testing::Gt(0)));
    EXPECT_THAT(valuesOf(dtype, OrdinaryValues::Negative), Each(testing::Lt(0)));
  }
  EXPECT_THAT(valuesOf("f64", OrdinaryValues::Tenths), testing::Contains(0.1));
  EXPECT_THAT(valuesOf("f32", OrdinaryValues::Whole), Each(testing::AnyOf(-3, -2, -1, 0, 1, 2, 3)));
}

TEST(WiringsGenerator, GoesThroughOtherWiringsAtEachPosition) {
  Random random(1);
  std::set<std::string> wirings;
  size_t made = 0;
  for (uint64_t position = 0; position < 400; ++position) {
    const std::optional<Graph> graph = wiringsProgram({random, kNoHook, kNoFilter, std::nullopt, position});
    if (!graph) continue;
    ++made;
    EXPECT_FALSE(runEager(*graph).failure) << printGraph(*graph);
    std::string wiring = fmt::format("{}", graph->outputs);
    for (const Node& node : graph->nodes) wiring += fmt::format("{} {}", node.mutates(), node.operands());
    wirings.insert(wiring);
  }
  EXPECT_GT(made, 250);
  EXPECT_GT(wirings.size(), made * 9 / 10);
}

TEST(MutantsGenerator, NeverWritesToAFrozenWeight) {
  const Graph bug = graphOf(
      "option freezing=true\nwith no_grad\ninput x f32[4]\ninput w f32[4] parameter\ny = mul(x, w)\nz = add_(y, "
      "1)\nreturn z");
  Random random(1);
  int frozen = 0;
  for (int tries = 0; tries < 300; ++tries) {
    const auto graph =
        tryGenerator(generatorNumber("mutants"), {random, kNoHook, kNoFilter, std::nullopt, 0, &bug, &bug});
    for (const Input& input : graph ? graph->inputs : std::vector<Input>()) {
      if (!input.isParameter) continue;
      ++frozen;
      for (const Node& node : graph->nodes)
        EXPECT_FALSE(node.op.ends_with('_') && node.operands().front() == input.name) << printGraph(*graph);
    }
  }
  EXPECT_GT(frozen, 100);
}

TEST(VariantsGenerator, ChangesEitherTheOperatorsOrTheSituation) {
  const Graph bug = graphOf("input x f32[3,4] strides=[1,3]\ny = amax(x, [1])\nreturn y");
  Random random(1);
  std::set<std::pair<bool, bool>> kept;
  for (int tries = 0; tries < 60; ++tries) {
    const auto graph = tryGenerator(generatorNumber("variants"), {random, kNoHook, kNoFilter, std::nullopt, 0, &bug});
    if (!graph) continue;
    const std::string text = printGraph(*graph);
    kept.emplace(text.find("amax(") != std::string::npos, text.find("strides=[1,3]") != std::string::npos);
  }
  EXPECT_THAT(kept, testing::IsSupersetOf({std::pair{true, false}, std::pair{false, true}}));
}

}  // namespace
}  // namespace tensift
