#include "fuzz/mutate/mutators.h"

#include "corpus/seeds.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Graph spliceSafely(const Graph& parent, const Graph& donor, Random& random) {
  return buildSafely([&](const TrialHook& hook) { return splice(parent, donor, random, hook); });
}

Graph mutateSafely(const Graph& parent, const Mutator& mutator, Random& random) {
  return buildSafely([&](const TrialHook& hook) { return mutate(parent, mutator, random, hook); });
}

// Through its text, as it would reach a worker.
testing::AssertionResult isValid(const Graph& graph) {
  const RunResult result = runEager(parseGraph(printGraph(graph)));
  if (!result.failure && !graph.nodes.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.failure.value_or(Failure{}).message << "\n" << printGraph(graph);
}

// A parent that was made invalid on purpose is repaired like any other.
TEST(Mutators, EachGivesValidProgramsAndMostlyNewOnes) {
  for (const Mutator& mutator : mutators()) {
    Random random(2);
    int changed = 0;
    for (int i = 0; i < 300; ++i) {
      const Graph parent = sampleProgram(random, 6);
      const Graph mutant = mutateSafely(parent, mutator, random);
      ASSERT_TRUE(isValid(mutant)) << mutator.name;
      const Mutator idle{"idle", nullptr, [](Graph&, Random&, const SwarmConfig&) {}};
      changed += printGraph(mutant) != printGraph(mutateSafely(parent, idle, random)) ? 1 : 0;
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
  pool.push_back(graphOf("input x bf16[2]\ny = complex(x, x)\nreturn y"));
  const auto& all = mutators();
  for (int i = 0; i < 5000; ++i) {
    const Graph& parent = random.pick(pool);
    Graph child = random.chance(0.3) ? spliceSafely(parent, random.pick(pool), random)
                                     : mutateSafely(parent, random.pick(all), random);
    ASSERT_TRUE(isValid(child));
    ASSERT_LE(child.nodes.size(), 16);
    pool.push_back(std::move(child));
  }
}

TEST(Mutators, KeepAnOperatorWhoseBatchDimensionWasMinimizedAway) {
  Random random(5);
  const Graph child = mutateBy("change-argument", graphOf("input x f32[2,4,4]\ny = avg_pool2d(x, [2, 2])\nreturn y"),
                               {}, random, [](const Graph&) {});
  EXPECT_THAT(printGraph(child), HasSubstr("avg_pool2d"));
}

TEST(Mutators, SpliceJoinsOperatorsOfBothParents) {
  Random random(4);
  const Graph child = spliceSafely(graphOf("input x f32[3]\na = sin(x)\nreturn a"),
                                   graphOf("input y f32[5,5]\nb = tanh(y)\nreturn b"), random);
  EXPECT_THAT(printGraph(child), HasSubstr("input x0 f32[3] seed=1\nv0 = sin(x0)\nv1 = tanh(v0)\nreturn"));
}

}  // namespace
}  // namespace tensift
