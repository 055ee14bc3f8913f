#include "store/priority.h"

#include <fmt/format.h>

#include "graph/ir/ordinary.h"
#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Finding bugOf(const std::string& body, Kind kind = Kind::Value) {
  Finding bug;
  bug.program = graphOf(body);
  bug.outcome = {Verdict::Mismatch, "differs", {}, Mismatch{kind, {}, 0.5, 0.25}};
  bug.reduced = true;
  return bug;
}

const std::string kOrdinary = "input x f32[4]\ny = roll(x, [1])\nreturn y";

TEST(Priority, FollowsTheHarmOnOrdinaryInputs) {
  using enum Priority;
  for (const auto& [kind, priority] : {std::pair{Kind::Value, High},
                                       {Kind::Gradient, High},
                                       {Kind::Mutation, High},
                                       {Kind::Shape, High},
                                       {Kind::DType, Normal},
                                       {Kind::Aliasing, Normal},
                                       {Kind::SwallowedError, Low},
                                       {Kind::Strides, Low}})
    EXPECT_EQ(rankingOf(bugOf(kOrdinary, kind)).priority, priority) << static_cast<int>(kind);
  EXPECT_EQ(rankingOf(bugOf(kOrdinary)).reason, "a silent wrong value on ordinary inputs");
}

TEST(Priority, IsLowForAnEdgeCaseWhichCanBeMadeOrdinary) {
  for (const auto& [body, edge] : {std::pair{"input x f32[4] special=[nan]\ny = neg(x)", "a NaN or an infinity"},
                                   {"input x f32[4] special=[1e30]\ny = neg(x)", "an extreme value"},
                                   {"input x f32[4]\ny = mul(x, 1e30)", "an extreme value"},
                                   {"input x f32[0,3]\ny = neg(x)", "an empty tensor"},
                                   {"input x u16[3]\ny = clone(x)", "the dtype uint16"}}) {
    const Finding bug = bugOf(std::string(body) + "\nreturn y");
    EXPECT_EQ(rankingOf(bug).priority, Priority::Low) << body;
    EXPECT_EQ(rankingOf(bug).reason, std::string("a silent wrong value that needs ") + edge);
    EXPECT_EQ(edgeCaseIn(withOrdinaryInputs(bug.program.graph())), "") << body;
  }
}

TEST(Priority, IsLowForWhatStockPyTorchDoesNotReach) {
  for (const std::string option : {"other_choices=3", "debug_index_asserts=true", "test_configs.a_check=true"})
    EXPECT_EQ(rankingOf(bugOf(fmt::format("option {}\n{}", option, kOrdinary))).priority, Priority::Low) << option;
  EXPECT_EQ(rankingOf(bugOf("option max_autotune=true\n" + kOrdinary)).priority, Priority::High);
}

TEST(Priority, TakesAMaskOfMinusInfinityForOrdinary) {
  EXPECT_EQ(edgeCaseIn(graphOf("input x f32[4]\ninput m bool[4]\ny = masked_fill(x, m, -inf)\nreturn y")), "");
}

class Ranked : public InFolder {};

TEST_F(Ranked, ABugMetAtAnEdgeIsRestatedAndTheLowOnesAreFolded) {
  writeGraph("edge.graph", "input x f32[5] special=[nan]\ny = roll(x, [-1], [0])\nreturn y");
  const Json restated = tensift("minimize edge.graph --fault roll-direction --json").json();
  EXPECT_EQ(restated["priority"], "high");
  const std::string low = sourcePath("tests/data/faults/times-zero.graph").string();
  const Json edge = tensift("minimize --fault times-zero --json " + shellQuote(low)).json();
  ASSERT_EQ(edge["priority"], "low");

  const std::string table = tensift("list").out;
  EXPECT_THAT(table, HasSubstr(restated["id"].get<std::string>()));
  EXPECT_THAT(table, Not(HasSubstr(edge["id"].get<std::string>())));
  EXPECT_THAT(table, HasSubstr("and 1 of low priority"));
  EXPECT_THAT(tensift("list --priority low").out, HasSubstr(edge["id"].get<std::string>()));
  EXPECT_EQ(tensift("list --json").json().size(), 2);
  EXPECT_EQ(tensift("list --json --priority high,normal").json().size(), 1);
  EXPECT_EQ(tensift("list --priority urgent").status, 2);
}

}  // namespace
}  // namespace tensift
