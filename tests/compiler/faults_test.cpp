#include "compiler/faults.h"

#include <set>

#include "minimizer/graph/minimizer.h"
#include "outcome/signature.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Graph programFor(const compiler::FaultInfo& fault) {
  return parseGraph(readFile(sourcePath("tests/data/faults/" + std::string(fault.name) + ".graph")));
}

TEST(Faults, EachShowsOnlyWhenPlantedAndIsBlamedOnItsPass) {
  std::set<std::string> keys;
  size_t silent = 0;
  for (const compiler::FaultInfo& fault : compiler::allFaults()) {
    SCOPED_TRACE(fault.name);
    const Graph graph = programFor(fault);
    const std::vector<std::string> planted{std::string(fault.name)};
    EXPECT_FALSE(runOnBuiltin(graph, {}, kJitBackend).isBug());
    if (fault.symptom == "dead process") {
      EXPECT_EXIT(runOnBuiltin(graph, planted), testing::KilledBySignal(SIGSEGV), "");
      continue;
    }
    const Outcome outcome = runOnBuiltin(graph, planted, kJitBackend);
    // Wrong code may also be caught reading out of bounds.
    EXPECT_TRUE(outcome.isBug());
    EXPECT_EQ(outcome.blame.has_value(), fault.symptom == "wrong value");
    EXPECT_EQ(outcome.stage(), fault.pass);
    EXPECT_TRUE(keys.insert(failureKey(outcome)).second) << failureKey(outcome);
    silent += outcome.verdict == Verdict::Mismatch ? 1 : 0;
  }
  EXPECT_GE(keys.size(), 24);
  EXPECT_GE(2 * silent, compiler::allFaults().size());
}

TEST(Faults, ThoseOfCombineNeedFourToSevenOperators) {
  size_t deep = 0;
  for (const compiler::FaultInfo& fault : compiler::allFaults()) {
    if (fault.pass != "combine") continue;
    ++deep;
    Subject subject;
    subject.evaluate = [](const Graph& graph) {
      Trace trace = traceEager(graph);
      return trace.failure ? std::nullopt : std::optional(trace.values);
    };
    subject.stillFails = [&](const Graph& graph) { return runOnBuiltin(graph, {std::string(fault.name)}).isBug(); };
    const Graph small = minimize(programFor(fault), subject);
    EXPECT_THAT(small.nodes, testing::SizeIs(testing::AllOf(testing::Ge(4), testing::Le(7)))) << printGraph(small);
  }
  EXPECT_EQ(deep, 12);
}

TEST(Faults, OneSlipHasOneKeyWhateverShowsIt) {
  const auto keyOf = [](const std::string& rest) {
    return failureKey(runOnBuiltin(graphOf("input x f32[2] values=[1.0, inf]\n" + rest), {"times-zero"}));
  };
  EXPECT_EQ(keyOf("y = mul(x, 0)\nreturn y"), "wrong code from simplify: times-zero");
  EXPECT_EQ(keyOf("y = mul(x, 0)\nz = cumsum(y, 0)\nreturn z"), "wrong code from simplify: times-zero");
  EXPECT_EQ(keyOf("y = mul_(x, 0)\nz = ones([1])\nreturn z"), "wrong code from simplify: times-zero");
}

TEST(Faults, ThoseOfTheJitEscapeTheInterpreter) {
  const Graph graph = graphOf("input x f32[5] range=[1,2]\ny = amin(x)\nreturn y");
  EXPECT_EQ(runOnBuiltin(graph, {"vector-tail"}).verdict, Verdict::Ok);
  EXPECT_THAT(runOnBuiltin(graph, {"vector-tail"}, kJitBackend).message, HasSubstr("compiled 0.0"));
}

}  // namespace
}  // namespace tensift
