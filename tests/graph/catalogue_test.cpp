#include "graph/ops/catalogue.h"

#include <fmt/format.h>

#include <set>

#include "compiler/compiler.h"
#include "emit/python.h"
#include "emit/python_text.h"
#include "fuzz/generators/reach.h"
#include "support/text.h"
#include "targets/supervised_target.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class EveryRow : public testing::TestWithParam<size_t> {
 protected:
  static SupervisedTarget& python() {
    static SupervisedTarget target(torchSpec("eager"));
    return target;
  }
};

TEST_P(EveryRow, IsGeneratedPrintedAndRunByEveryTarget) {
  const Operator& op = catalogue()[GetParam()];
  Random random(GetParam());
  // A form that eager always rejects would otherwise just go missing.
  std::set<size_t> lengths;
  std::set<std::string> keywords;
  int agreements = 0;
  int programs = 0;
  for (int round = 0; round < 100; ++round) {
    const std::optional<Graph> built = programAround(op, random, false);
    if (!built) continue;
    ++programs;
    const std::string text = printGraph(*built);
    SCOPED_TRACE(text);
    const Graph graph = parseGraph(text);
    const Outcome outcome = runOnBuiltin(graph);
    ASSERT_NE(outcome.verdict, Verdict::Invalid) << outcome.message;
    ASSERT_TRUE(!outcome.isBug() || outcome.stage() == kEagerStage) << outcome.message;
    agreements += outcome.verdict == Verdict::Ok ? 1 : 0;

    const std::vector<NamedArg>& args = graph.nodes.back().args;
    bool isNewForm = lengths.insert(std::ranges::count(args, "", &NamedArg::keyword)).second;
    for (const NamedArg& named : args) isNewForm |= keywords.insert(named.keyword).second;
    if (!isNewForm) continue;
    const Outcome inPython = python().run(graph);
    EXPECT_NE(inPython.verdict, Verdict::Invalid) << inPython.message;
  }
  ASSERT_GE(programs, 5);
  EXPECT_EQ(*lengths.rbegin(), std::ranges::count(op.params, "", &Param::keyword));
  for (const Param& param : op.params) EXPECT_THAT(keywords, testing::Contains(param.keyword));
  if (compiler::hasRuleFor(op.name)) EXPECT_GE(agreements, 15);
}

INSTANTIATE_TEST_SUITE_P(Catalogue, EveryRow, testing::Range<size_t>(0, catalogue().size()),
                         [](const auto& row) { return "op_" + std::string(catalogue()[row.param].name); });

using Spellings = InFolder;

// The judge's reruns come from LibTorch, so Python's defaults must be those of the schemas.
TEST_F(Spellings, GiveTheResultTypesThatLibTorchGives) {
  Random random(1);
  std::map<std::string, std::pair<Graph, Json>> expected;
  for (const Operator& op : catalogue()) {
    for (int round = 0; round < 8; ++round) {
      const std::optional<Graph> graph = programAround(op, random, false);
      if (!graph) continue;
      Json types = Json::array();
      for (const auto& [slot, tensor, aliases] : runEager(*graph).observations) {
        if (slot.role == Slot::Role::Output)
          types.push_back(Json::array({torchDType(tensor.type.dtype), tensor.type.shape}));
      }
      const std::string name = fmt::format("{}-{}", op.name, round);
      const PythonProgram program = emitPython(*graph, {.backend = "eager"});
      writeFile(path(name) / "program.py", program.source);
      for (const auto& [file, content] : program.dataFiles) writeFile(path(name) / file, content);
      expected.emplace(name, std::pair(*graph, types));
    }
  }
  const Finished python = shell(fmt::format("{} {} .", shellQuote(torchSpec().python),
                                            shellQuote(sourcePath("tests/data/result_types.py").string())));
  ASSERT_EQ(python.status, 0) << python.err;
  const Json actual = python.json();
  ASSERT_GT(actual.size(), catalogue().size());
  for (const auto& [name, program] : expected) EXPECT_EQ(actual.at(name), program.second) << printGraph(program.first);
}

TEST(Catalogue, HasEachOperatorOnce) {
  for (const Operator& op : catalogue()) EXPECT_EQ(findOperator(op.name), &op) << op.name;
}

}  // namespace
}  // namespace tensift
