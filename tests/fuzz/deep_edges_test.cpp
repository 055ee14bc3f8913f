#include "fuzz/schedule/deep_edges.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

Graph chainOf(const std::string& op) {
  return graphOf("input x f32[2]\na = " + op + "(x)\nb = neg(a)\nc = neg(b)\nreturn c");
}

TEST(DeepEdges, PickTheRarelyReachedOnesAndForgetThoseThatAShortProgramReaches) {
  const ScratchFolder folder;
  WorkerStatus status(folder.path());
  status.edges().count = 2;
  status.edges().hits[0] = 1'000'000;
  Random random(1);
  EXPECT_EQ(DeepEdges(status).pick(random), nullptr);
  DeepEdges(status).note(chainOf("sin"), {0});
  DeepEdges(status).note(chainOf("cos"), {1});

  // As after the worker's death.
  DeepEdges edges(status);
  for (int picks = 0; picks < 100; ++picks) EXPECT_EQ(edges.pick(random)->nodes.front().op, "cos");
  edges.note(graphOf("input x f32[2]\na = cos(x)\nreturn a"), {1});
  EXPECT_EQ(edges.pick(random)->nodes.front().op, "sin");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path() / "deep"), {}), 1);
}

}  // namespace
}  // namespace tensift
