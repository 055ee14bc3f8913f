#include "oracle/eager.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

constexpr std::string_view kMatrix = "input x f32[2,2] values=[1, 2, 3, 4]\n";

Tensor resultOf(const std::string& lines, Variation variation = {}) {
  const RunResult result = runEager(graphOf(std::string(kMatrix) + lines + "\nreturn y"), variation);
  if (result.failure) throw std::runtime_error(result.failure->message);
  return result.observations.front().tensor;
}

TEST(Eager, BindsArgumentsAsPythonWould) {
  struct Case {
    std::string lines;
    std::string type;
    std::vector<double> values;
  };
  const std::vector<Case> cases{
      {"y = add(x, x)", "f32[2,2]", {2, 4, 6, 8}},
      {"y = clamp(x, x)", "f32[2,2]", {1, 2, 3, 4}},
      {"y = add(x, 1, alpha=10)", "f32[2,2]", {11, 12, 13, 14}},
      {"h = to(x, f16)\ny = mul.Tensor(h, 0.5)", "f16[2,2]", {0.5, 1, 1.5, 2}},
      {"y = sum(x, 1)", "f32[2]", {3, 7}},
      {"y = sum(x, keepdim=true, dim=[0], dtype=f64)", "f64[1,2]", {4, 6}},
      {"y = cat([x, x], dim=1)", "f32[2,4]", {1, 2, 1, 2, 3, 4, 3, 4}},
      {"input i i64[1] values=[1]\ny = index(x, [none, i])", "f32[2,1]", {2, 4}},
      {"u = unsqueeze(x, 0)\ny = avg_pool2d(u, 2)", "f32[1,1,1]", {2.5}},
      {"v, y = max(x, 1)", "i64[2]", {1, 1}},
      {"top, y = split(x, 1)", "f32[1,2]", {3, 4}},
      {"y = div(x, 2, rounding_mode=\"floor\")", "f32[2,2]", {0, 1, 1, 2}},
      {"y = arange(3)", "i64[3]", {0, 1, 2}},
      {"s = to_sparse(x)\ny = _sparse_mm(s, x)", "f32[2,2]", {7, 10, 15, 22}},
      {"y = to_sparse(x)", "sparse f32[2,2]", {1, 2, 3, 4}},
  };
  for (const Case& expected : cases) {
    const Tensor result = resultOf(expected.lines);
    EXPECT_EQ(formatType(result.type), expected.type) << expected.lines;
    EXPECT_EQ(numbersOf(result), expected.values) << expected.lines;
  }
}

TEST(Eager, SaysWhyAndWhereItRejects) {
  const auto rejects = [](const std::string& cause) {
    return testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  };
  EXPECT_THAT([] { resultOf("y = softmax(x, 5)"); }, rejects("but got 5) (softmax, line 3)"));
  EXPECT_THAT([] { resultOf("y = roll(x)"); }, rejects("fit none of aten::roll(Tensor self"));
  for (const char* call : {"argmax(x, 1.5)", "argmax(x, 0, 1)", "gelu(x, approximate=1)", "nan_to_num(x, x)"}) {
    EXPECT_THAT([&] { resultOf(std::string("y = ") + call); }, rejects("fit none of")) << call;
  }
  EXPECT_THAT([] { resultOf("y = max(x, 1)"); }, rejects("it returns 2 tensors, but the line names 1"));
  EXPECT_THAT([] { checkOperatorsExist(graphOf("input x f32[2]\ny = hardswich(x)\nreturn y")); },
              rejects("3:5: unknown operator 'hardswich'; did you mean 'hardswish'?"));
}

TEST(Eager, WritesReachViewsAndSharedInputs) {
  const RunResult result = runEager(graphOf(
      std::string(kMatrix) + "input row f32[2] shares=x offset=2\nc = select(x, 1, 0)\nw = mul_(c, 10)\nreturn row"));
  EXPECT_THAT(numbersOf(result.find({Slot::Role::Output, 0, 0})->tensor), ElementsAre(30, 4));
  EXPECT_THAT(numbersOf(result.find({Slot::Role::InputAfter, 0, 0})->tensor), ElementsAre(10, 2, 30, 4));
}

TEST(Eager, DifferentiatesEveryCall) {
  const RunResult result =
      runEager(graphOf("input x f32[2] values=[1, 2] requires_grad\ny = square(x)\nreturn y\nbackward\ncall\ninput x "
                       "f32[1] values=[5] requires_grad"));
  EXPECT_THAT(numbersOf(result.find({Slot::Role::Gradient, 0, 0})->tensor), ElementsAre(2, 4));
  EXPECT_THAT(numbersOf(result.find({Slot::Role::Gradient, 1, 0})->tensor), ElementsAre(10));
}

TEST(Eager, Float64RunSkipsEveryRounding) {
  const std::string lines = "h = to(x, bf16)\ny = div(h, 3)";
  EXPECT_EQ(resultOf(lines).number(0), 0.333984375);
  EXPECT_EQ(resultOf(lines, {Variation::Mode::Float64}).number(0), 1.0 / 3);
}

TEST(Eager, PerturbedRunMovesRoundedValuesOnly) {
  const Variation perturbed{Variation::Mode::Perturbed, 3};
  EXPECT_EQ(resultOf("y = flip(x, [0])", perturbed).cells, resultOf("y = flip(x, [0])").cells);
  const auto moved = numbersOf(resultOf("y = sin(x)", perturbed));
  const auto plain = numbersOf(resultOf("y = sin(x)"));
  EXPECT_NE(moved, plain);
  EXPECT_THAT(moved, testing::Pointwise(testing::DoubleNear(1e-6), plain));
}

}  // namespace
}  // namespace tensift
