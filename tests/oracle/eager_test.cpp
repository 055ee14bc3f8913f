#include "oracle/eager/eager.h"

#include <fmt/format.h>

#include "tests/helpers.h"

namespace tensift {
namespace {

constexpr std::string_view kMatrix = "input x f32[2,2] values=[1, 2, 3, 4]\n";

Tensor resultOf(const std::string& lines, Variation variation = {}) {
  const RunResult result = runEager(graphOf(std::string(kMatrix) + lines + "\nreturn y"), variation);
  if (result.failure) throw std::runtime_error(result.failure->message);
  return result.observations.front().tensor;
}

TEST(Eager, ReadsEveryDTypeThroughItsStrides) {
  for (const DTypeInfo& type : allDTypes()) {
    const std::string name(type.name);
    const std::string values = isComplex(type.dtype) ? "1, 0, 1, 1, 0, 0, 0, 1" : "1, 1, 0, 1";
    const std::vector<double> transposed =
        isComplex(type.dtype) ? std::vector<double>{1, 0, 0, 0, 1, 1, 0, 1} : std::vector<double>{1, 0, 1, 1};
    const Tensor result = resultOf(fmt::format("input a {}[2,2] values=[{}] offset=3\ny = t(a)", name, values));
    EXPECT_EQ(numbersOf(result), transposed) << name;
  }
}

TEST(Eager, ReadsViewsThatChangeTheSignOfTheirMemory) {
  const std::string conjugate = "z = view_as_complex(x)\nc = conj(z)\n";
  EXPECT_THAT(numbersOf(resultOf(conjugate + "y = alias(c)")), ElementsAre(1, -2, 3, -4));
  EXPECT_THAT(numbersOf(resultOf(conjugate + "y = imag(c)")), ElementsAre(-2, -4));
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
      {"top, y = tensor_split(x, 2)", "f32[1,2]", {3, 4}},
      {"y = tensor_split(x, 1)", "f32[2,2]", {1, 2, 3, 4}},
      {"input s = 3\ny = mul(x, s)", "f32[2,2]", {3, 6, 9, 12}},
      {"y = view_as_complex(x)", "c64[2]", {1, 2, 3, 4}},
      {"m = mul(x, 4.25)\ny = to(m, f8e4m3)", "f8e4m3[2,2]", {4, 8, 13, 16}},
      {"with autocast=bf16\ny = mm(x, x)", "bf16[2,2]", {7, 10, 15, 22}},
      {"input o f32[2,2]\nw = neg(x, out=o)\ny = alias(o)", "f32[2,2]", {-1, -2, -3, -4}},
      {"y = to_sparse_csr(x)", "sparse f32[2,2]", {1, 2, 3, 4}},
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

TEST(Eager, CallsFunctions) {
  const std::string functions =
      "function minus(a)\n b = neg(a)\n return b\nfunction same(a)\n return a\n"
      "function double_(a)\n b = mul_(a, 2)\n return a\nfunction sneaky(a)\n b = neg_(a)\n return b\n";
  const auto valuesOf = [&](const std::string& lines) { return numbersOf(resultOf(functions + lines)); };
  EXPECT_THAT(valuesOf("y = custom.minus(x)"), ElementsAre(-1, -2, -3, -4));
  EXPECT_THAT(valuesOf("w = custom.double_(x)\ny = alias(x)"), ElementsAre(2, 4, 6, 8));
  EXPECT_THAT(valuesOf("y = custom.same(x)\nw = zero_(x)"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(valuesOf("p = any(x)\ny = cond(p, minus, same, [x])"), ElementsAre(-1, -2, -3, -4));
  EXPECT_THAT(valuesOf("input p = false\ny = cond(p, minus, same, [x])"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT([&] { valuesOf("y = custom.sneaky(x)"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("a parameter that it may only read")));
}

TEST(Eager, CautiousRunRefusesWhatPyTorchLeavesUndefined) {
  for (const char* lines : {
           "m = mul(x, -100)\ny = to(m, u8)",
           "input i i64[2] values=[0, 0]\ny = index_copy(x, 0, i, x)",
           "input s f32[3] values=[3, 1, 2]\ny = bucketize(x, s)",
           "f = flatten(x)\nu = unfold(f, 0, 2, 1)\ny = add_(u, 1)",
       }) {
    EXPECT_NO_THROW(resultOf(lines)) << lines;
    EXPECT_THROW(resultOf(lines, {Variation::Mode::Cautious}), std::runtime_error) << lines;
  }
  EXPECT_NO_THROW(resultOf("input i i64[2] values=[1, 0]\ny = index_copy(x, 0, i, x)", {Variation::Mode::Cautious}));
}

TEST(Eager, CautiousRunRefusesWhatWouldFillTheMemory) {
  for (const char* lines :
       {"y = repeat(x, [1000000, 1000000])", "y = expand(x, [1000000, 1000000, 2, 2])", "input y bool[4000,0,4000]"}) {
    EXPECT_THAT([&] { resultOf(lines, {Variation::Mode::Cautious}); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(" too ")));
  }
  EXPECT_EQ(resultOf("r = repeat(x, [2000, 1000])\ny = amax(r)").number(0), 4);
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

TEST(Eager, UnwrittenMemoryChangesInPerturbedRunsOnly) {
  const Graph graph = graphOf("input x i64[4]\ny = empty_like(x)\nreturn y");
  const auto cellsOf = [&](Variation variation) { return runEager(graph, variation).observations[0].tensor.cells; };
  EXPECT_NE(cellsOf({Variation::Mode::Perturbed, 1}), std::vector<Cell>(4));
  EXPECT_EQ(cellsOf({}), std::vector<Cell>(4));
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
