// Sizes and items as arguments, and the other calls whose Python is not one plain assignment.

#include "emit/python.h"
#include "graph/text/lexer.h"
#include "oracle/eager/eager.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

const std::string kInputs = "input x f32[2,3] values=[1, 2, 3, 4, 5, 6]\ninput n i64[] values=[10]\n";

std::vector<double> resultOf(const std::string& body) {
  return numbersOf(runEager(graphOf(kInputs + body)).observations.at(0).tensor);
}

TEST(ReadNumber, IsPrintedAsItWasWrittenAndIsTheSameInPython) {
  const Graph graph = graphOf(kInputs + "y = view(x, [x.size(-1), 2])\nz = add(y, n.item())\nreturn z");
  EXPECT_THAT(printGraph(graph), HasSubstr("y = view(x, [x.size(-1), 2])\nz = add(y, n.item())\n"));
  EXPECT_THAT(emitPython(graph, {}).source, HasSubstr("x.view([x.size(-1), 2])\n    z = torch.add(y, n.item())\n"));
}

TEST(ReadNumber, HasTheValueOfItsMoment) {
  EXPECT_THAT(resultOf("y = full([x.size(0)], n.item())\nreturn y"), ElementsAre(10, 10));
  EXPECT_THAT(resultOf("m = add_(n, 1)\nt = t_(x)\ny = full([x.size(0)], n.item())\nreturn y"),
              ElementsAre(11, 11, 11));
}

TEST(ReadNumber, OfNoTensorIsAFaultOfTheTextAndOfAWrongOneIsInvalid) {
  for (const char* read : {"z.size(0)", "x.size()", "x.size", "x.item(0)", "k.item()"})
    EXPECT_THROW(graphOf(kInputs + "input k = 2\ny = add(x, " + read + ")\nreturn y"), GraphError) << read;
  for (const char* read : {"x.size(2)", "x.item()"})
    EXPECT_EQ(runOnBuiltin(graphOf(kInputs + "y = add(x, " + read + ")\nreturn y")).verdict, Verdict::Invalid) << read;
}

TEST(ReadNumber, ASizeIsCompiledInTreeAndGuarded) {
  const Outcome outcome = runOnBuiltin(
      graphOf("option dynamic=true\ninput x f32[2,3]\ny = div(x, x.size(0))\nreturn y\ncall\ninput x f32[5,3] seed=2"));
  EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message;
}

TEST(ReadNumber, ComputesWithSizesAsPythonDoes) {
  const auto values = std::to_array<std::pair<std::string, double>>({{"x.size(1) + 4", 7},
                                                                     {"(x.size(1) - 8) // 2", -3},
                                                                     {"x.size(1) * -1 % 4", 1},
                                                                     {"x.size(0) * x.size(1) - 1", 5},
                                                                     {"min(x.size(1), x.size(0)) + 1", 3},
                                                                     {"max(x.size(1) - 5, 1)", 1}});
  for (const auto& [size, value] : values) {
    const std::string body = "y = full([], " + size + ")\nreturn y";
    EXPECT_THAT(resultOf(body), ElementsAre(value)) << size;
    EXPECT_THAT(printGraph(graphOf(kInputs + body)), HasSubstr(size));
    EXPECT_THAT(emitPython(graphOf(kInputs + body), {}).source, HasSubstr(size));
  }
  EXPECT_THAT(resultOf("y = full([], x.size(1)-1)\nreturn y"), ElementsAre(2));
}

TEST(ReadNumber, ArithmeticThatPythonWouldReadOtherwiseIsRefusedAndADivisionByZeroIsInvalid) {
  for (const char* size : {"x.size(0) + 1 * 2", "(1 + x.size(0))", "x.size(0) // 2.0", "x.size(0) +", "min(x.size(0))"})
    EXPECT_THROW(graphOf(kInputs + "y = add(x, " + size + ")\nreturn y"), GraphError) << size;
  EXPECT_EQ(runOnBuiltin(graphOf(kInputs + "y = add(x, x.size(0) // 0)\nreturn y")).verdict, Verdict::Invalid);
}

TEST(ForeachInPlace, WritesToEachTensorAndNamesThem) {
  const std::string body = "a, b = unbind(x, 0)\nc, d = _foreach_mul_([a, b], 2)\n";
  EXPECT_THAT(resultOf(body + "return x"), ElementsAre(2, 4, 6, 8, 10, 12));
  EXPECT_THAT(resultOf(body + "return d"), ElementsAre(8, 10, 12));
  EXPECT_EQ(runOnBuiltin(graphOf(kInputs + body + "return c")).verdict, Verdict::Ok);
  EXPECT_FALSE(runOnBuiltin(graphOf(kInputs + "c, d = _foreach_add_([x, x], 2)\nreturn c")).isBug());
}

}  // namespace
}  // namespace tensift
