// The generators of long programs on ordinary inputs.

#include <map>
#include <set>

#include "fuzz/generate/roles.h"
#include "fuzz/generators/generator.h"
#include "fuzz/generators/names.h"
#include "graph/ir/ordinary.h"
#include "graph/ops/catalogue.h"
#include "oracle/eager/eager.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

std::vector<Graph> programsOf(const std::string& generator, const GeneratorFilter& filter = kNoFilter) {
  Random random(1);
  std::vector<Graph> programs;
  for (uint64_t position = 0; position < 150; ++position) {
    if (const auto graph =
            tryGenerator(generatorNumber(generator), {random, [](const Graph&) {}, filter, std::nullopt, position}))
      programs.push_back(parseGraph(printGraph(*graph)));
  }
  return programs;
}

class Sequence : public testing::TestWithParam<std::string> {};

TEST_P(Sequence, MakesLongValidProgramsOnOrdinaryInputs) {
  const std::vector<Graph> programs = programsOf(GetParam());
  ASSERT_GT(programs.size(), 130);
  size_t operators = 0;
  for (const Graph& graph : programs) {
    EXPECT_FALSE(runEager(graph).failure) << printGraph(graph);
    EXPECT_EQ(edgeCaseIn(graph), "") << printGraph(graph);
    operators += graph.nodes.size();
  }
  EXPECT_GT(operators, 8 * programs.size());
}

TEST_P(Sequence, KeepsToTheFilter) {
  const std::vector<Graph> programs = programsOf(GetParam(), makeFilter({}, {"add", "flip"}, {}, {}));
  ASSERT_THAT(programs, Not(IsEmpty()));
  for (const Graph& graph : programs) {
    for (const Node& node : graph.nodes) EXPECT_THAT(findOperator(node.op)->name, Not(testing::AnyOf("add", "flip")));
  }
}

INSTANTIATE_TEST_SUITE_P(Generators, Sequence, testing::Values("alias", "chains", "fusion"));

TEST(ChainsGenerator, MakesNearlyEveryChainOfThreeInOnePass) {
  // Its 150 programs are one pass over the 1,331 chains of these, and a little more.
  const GeneratorFilter filter = makeFilter(
      {"add", "mul", "relu", "tanh", "aten.sum", "softmax", "mm", "transpose", "slice", "cat", "roll"}, {}, {}, {});
  std::set<std::string> chains;
  for (const Graph& graph : programsOf("chains", filter)) {
    std::map<std::string, const Node*> producers;
    const auto sourcesOf = [&](const Node& node) {
      std::vector<const Node*> sources;
      for (const std::string& name : node.operands()) {
        if (producers.contains(name)) sources.push_back(producers[name]);
      }
      return sources;
    };
    for (const Node& last : graph.nodes) {
      for (const Node* middle : sourcesOf(last)) {
        for (const Node* first : sourcesOf(*middle)) chains.insert(first->op + " " + middle->op + " " + last.op);
      }
      producers[last.results.front()] = &last;
    }
  }
  EXPECT_GT(chains.size(), 1331 * 97 / 100);
}

TEST(AliasGenerator, MostProgramsWriteAndSomeInputsOverlap) {
  const std::vector<Graph> programs = programsOf("alias");
  const auto writes = [](const Graph& graph) { return std::ranges::any_of(graph.nodes, &Node::mutates); };
  EXPECT_GT(std::ranges::count_if(programs, writes), programs.size() * 3 / 4);
  EXPECT_TRUE(std::ranges::any_of(
      programs, [](const Graph& graph) { return printGraph(graph).find("shares=") != std::string::npos; }));
}

TEST(AliasGenerator, ReachesForeachWritesAndSizesThatAreRead) {
  std::string all;
  for (const Graph& graph : programsOf("alias")) all += printGraph(graph);
  for (const char* feature : {"_foreach_add_(", ".size(", ", i32)"})
    EXPECT_NE(all.find(feature), std::string::npos) << feature;
}

TEST(AliasGenerator, SomeProgramsWriteBeforeABackwardPass) {
  const auto writesAndLearns = [](const Graph& graph) { return graph.backward && graph.mutates(); };
  EXPECT_GT(std::ranges::count_if(programsOf("alias"), writesAndLearns), 4);
}

TEST(CallsGenerator, MakesValidProgramsWithEachKindOfCallOnStaticAndSymbolicSizes) {
  std::set<std::pair<std::string, bool>> seen;
  for (const Graph& graph : programsOf("calls")) {
    const std::string text = printGraph(graph);
    EXPECT_FALSE(runEager(graph).failure) << text;
    EXPECT_EQ(edgeCaseIn(graph), "") << text;
    for (const Node& node : graph.nodes) {
      if (node.callees().empty()) continue;
      const bool hasOutVariant = graph.findFunction(node.callees().front())->hasOutVariant;
      seen.emplace(!node.isCustom() ? "cond"
                   : node.mutates() ? "write"
                   : hasOutVariant  ? "out"
                                    : "plain",
                   !graph.options.empty());
    }
  }
  EXPECT_EQ(seen.size(), 4 * 2);
  EXPECT_THAT(programsOf("calls", makeFilter({}, {"cond", "custom"}, {}, {})), IsEmpty());
}

TEST(Sequences, AreMostlyCompiledWholeInTree) {
  for (const char* generator : {"alias", "fusion"}) {
    std::vector<Graph> programs = programsOf(generator);
    for (Graph& graph : programs) graph.backward = false;
    const auto isWhole = [](const Graph& graph) { return runOnBuiltin(graph).verdict == Verdict::Ok; };
    EXPECT_GT(std::ranges::count_if(programs, isWhole), programs.size() * 8 / 10) << generator;
  }
}

TEST(FusionGenerator, ReachesGradientsThreadsASecondShapeAndSizesPastATile) {
  std::string all;
  for (const Graph& graph : programsOf("fusion")) all += printGraph(graph);
  for (const char* feature : {"\nbackward", "cpp.threads", "\ncall", "bf16[", ",65", "1025"})
    EXPECT_NE(all.find(feature), std::string::npos) << feature;
}

TEST(Sequences, GetAFirstOperandWhereAllOfTheirExtentsAreTooLarge) {
  Random random(1);
  const SwarmConfig swarm{.families = {}, .extents = {300}};
  const std::optional<Input> input = samplePrimary(random, swarm, *findOperator("avg_pool3d"));
  ASSERT_TRUE(input);
  EXPECT_LE(elementCount(input->type.shape), swarm.maxElements());
}

}  // namespace
}  // namespace tensift
