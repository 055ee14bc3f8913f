#include "fuzz/mutators.h"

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

// A parent that was spoilt on purpose is repaired like any other.
TEST(Mutators, EachGivesValidProgramsAndMostlyNewOnes) {
  for (const Mutator& mutator : mutators()) {
    Random random(2);
    int changed = 0;
    for (int i = 0; i < 300; ++i) {
      const Graph parent = generateProgram(random, 6, ignore);
      const Graph mutant = mutate(parent, mutator, random, ignore);
      ASSERT_TRUE(isValid(mutant)) << mutator.name;
      const Mutator idle{"idle", nullptr, [](Graph&, Random&, const Policy&) {}};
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
  pool.push_back(graphOf("input x bf16[2]\ny = complex(x, x)\nreturn y"));
  const auto& all = mutators();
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
  EXPECT_THAT(printGraph(child), HasSubstr("input x0 f32[3] seed=1\nv0 = sin(x0)\nv1 = tanh(v0)\nreturn"));
}

}  // namespace
}  // namespace tensift
