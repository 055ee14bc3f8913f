// The generators of long programs on ordinary inputs.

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
  for (int i = 0; i < 150; ++i) {
    if (const auto graph = tryGenerator(generatorNumber(generator), {random, [](const Graph&) {}, filter}))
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

INSTANTIATE_TEST_SUITE_P(Generators, Sequence, testing::Values("alias", "fusion"));

TEST(AliasGenerator, MostProgramsWriteAndSomeInputsOverlap) {
  const std::vector<Graph> programs = programsOf("alias");
  const auto writes = [](const Graph& graph) { return std::ranges::any_of(graph.nodes, &Node::mutates); };
  EXPECT_GT(std::ranges::count_if(programs, writes), programs.size() * 3 / 4);
  EXPECT_TRUE(std::ranges::any_of(
      programs, [](const Graph& graph) { return printGraph(graph).find("shares=") != std::string::npos; }));
}

TEST(FusionGenerator, ReachesGradientsThreadsASecondShapeAndSizesPastATile) {
  std::string all;
  for (const Graph& graph : programsOf("fusion")) all += printGraph(graph);
  for (const char* feature : {"\nbackward", "cpp.threads", "\ncall", "bf16[", ",65", "1025"})
    EXPECT_NE(all.find(feature), std::string::npos) << feature;
}

}  // namespace
}  // namespace tensift
