#include "fuzz/mutators.h"

#include <set>

#include "corpus/seeds.h"
#include "fuzz/generator.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

void ignore(const Graph& /*trial*/) {}

// Through its text, as it would reach a worker.
testing::AssertionResult isValid(const Graph& graph) {
  const RunResult result = runEager(parseGraph(printGraph(graph)));
  if (!result.failure && !graph.nodes.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.failure.value_or(Failure{}).message << "\n" << printGraph(graph);
}

TEST(Generator, ProgramsAreValidAndReachEveryOperator) {
  std::set<std::string> used;
  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const Graph graph = generateProgram(random, 8, ignore);
    ASSERT_EQ(graph.nodes.size(), 8);
    ASSERT_TRUE(isValid(graph));
    for (const Node& node : graph.nodes) used.insert(node.op);
  }
  EXPECT_EQ(used.size(), catalogue().size());
}

// A form that eager always rejects would otherwise just go missing.
TEST(Generator, EveryParameterOccursAndPeersOccurAsTensorsAndAsNumbers) {
  std::set<std::tuple<std::string, size_t, bool>> seen;
  Random random(5);
  for (int i = 0; i < 6000; ++i) {
    for (const Node& node : generateProgram(random, 8, ignore).nodes) {
      for (size_t k = 0; k < node.args.size(); ++k) seen.emplace(node.op, k, node.args[k].arg.is<Ref>());
    }
  }
  for (const Operator& op : catalogue()) {
    for (size_t k = 0; k < op.params.size(); ++k) {
      const size_t forms = seen.count({std::string(op.name), k, true}) + seen.count({std::string(op.name), k, false});
      EXPECT_EQ(forms, op.params[k].role == Role::PeerOrNumber ? 2 : 1) << op.name << ", parameter " << k;
    }
  }
}

TEST(Generator, TheSeedDecidesTheProgram) {
  const auto textFor = [](uint64_t seed) {
    Random random(seed);
    return printGraph(generateProgram(random, 8, ignore));
  };
  EXPECT_EQ(textFor(1), textFor(1));
  EXPECT_NE(textFor(1), textFor(2));
}

TEST(Mutators, EachGivesValidProgramsAndMostlyNewOnes) {
  for (const Mutator& mutator : mutators()) {
    Random random(2);
    int changed = 0;
    for (int i = 0; i < 300; ++i) {
      const Graph parent = generateProgram(random, 6, ignore);
      const Graph mutant = mutate(parent, mutator, random, ignore);
      ASSERT_TRUE(isValid(mutant)) << mutator.name;
      const Mutator idle{"idle", nullptr, [](Random&, Input&) {}};
      changed += printGraph(mutant) != printGraph(mutate(parent, idle, random, ignore)) ? 1 : 0;
    }
    EXPECT_GT(changed, 90) << mutator.name;
  }
}

TEST(Mutators, LongLineagesStayValidAndSmall) {
  Random random(3);
  std::vector<Graph> pool = seedPrograms();
  ASSERT_THAT(pool, Not(IsEmpty()));
  // A corpus folder may hold anything that parses.
  pool.push_back(graphOf("input x f32[2]\nreturn x"));
  pool.push_back(graphOf("input x f32[2]\nr = randn([3])\nbad = mm(x, r)\na, b = frexp(bad)\ny = sin(b)\nreturn y"));
  const auto all = mutators();
  for (int i = 0; i < 5000; ++i) {
    const Graph& parent = random.pick(pool);
    Graph child = random.chance(0.3) ? splice(parent, random.pick(pool), random, ignore)
                                     : mutate(parent, random.pick(all), random, ignore);
    ASSERT_TRUE(isValid(child));
    ASSERT_LE(child.nodes.size(), 16);
    pool.push_back(std::move(child));
  }
}

TEST(Mutators, SpliceJoinsOperatorsOfBothParents) {
  Random random(4);
  const Graph child = splice(graphOf("input x f32[3]\na = sin(x)\nreturn a"),
                             graphOf("input y f32[5,5]\nb = tanh(y)\nreturn b"), random, ignore);
  EXPECT_EQ(printGraph(child).substr(0, 70),
            "tensift-graph 1\ninput x0 f32[3] seed=1\nv0 = sin(x0)\nv1 = tanh(v0)\nretu");
}

}  // namespace
}  // namespace tensift
