#include "fuzz/around/neighbours.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

// Changes meet the results of all other changes only after several steps.
TEST(Neighbours, OfNeighboursAreValidPrograms) {
  Random random(1);
  std::set<std::string> respects;
  const std::vector<std::string> starts{
      "input x f32[2,2]\ninput i i64[2] values=[1, 0]\ny = index_put(x, [i], x)\nz = copy_(x, y)\nreturn z",
      // An optional operand that is computed, which a change may drop.
      "input x f32[2,2]\ninput b f32[2]\nw = neg(b)\ny = linear(x, x, w)\nreturn y"};
  for (int walk = 0; walk < 60; ++walk) {
    std::string parent = printGraph(graphOf(random.pick(starts)));
    for (int step = 0; step < 8; ++step) {
      const std::vector<Neighbour> all = neighboursOf({parent, random.bits(), 22}, [](const Graph&) {});
      if (all.empty()) break;
      const Neighbour& next = random.pick(all);
      respects.insert(next.respect);
      parent = next.text;
      ASSERT_FALSE(runEager(parseGraph(parent)).failure) << parent;
    }
  }
  EXPECT_THAT(respects, testing::IsSupersetOf({"views", "operators", "dtypes", "sizes", "situations"}));
}

}  // namespace
}  // namespace tensift
