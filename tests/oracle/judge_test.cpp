#include "oracle/judge/judge.h"

#include <fmt/format.h>

#include <cmath>

#include "outcome/json.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

using Tamper = std::function<void(Tensor&)>;

// Judges eager against a copy of itself whose first output was tampered with.
Outcome judgeTampered(const Graph& graph, const Tamper& tamper) {
  const RunResult eager = runEager(graph);
  RunResult compiled = eager;
  tamper(compiled.observations.front().tensor);
  return judge(graph, eager, compiled, runEager);
}

Verdict verdictOf(const std::string& body, const Tamper& tamper) {
  return judgeTampered(graphOf(body), tamper).verdict;
}

Tamper setTo(const std::vector<double>& values) {
  return [=](Tensor& tensor) {
    for (size_t i = 0; i < tensor.cells.size(); ++i) {
      const double value = values[i % values.size()];
      tensor.cells[i] =
          isFloat(tensor.type.dtype) ? realCell(roundTo(tensor.type.dtype, value)) : static_cast<Cell>(value);
    }
  };
}

Tamper scaleFirst(double factor) {
  return [=](Tensor& tensor) { tensor.cells[0] = realCell(roundTo(tensor.type.dtype, tensor.number(0) * factor)); };
}

TEST(Judge, TakesRunningStatisticsThatOverlapForAnUndefinedWrite) {
  const std::string body =
      "input x f32[2,2]\ninput m f32[2]\ninput v f32[2]{}\ny = batch_norm(x, none, none, m, v, true, 0.1, 0.1, "
      "false)\nreturn y";
  EXPECT_EQ(verdictOf(fmt::format(fmt::runtime(body), " strides=[0]"), setTo({7})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(fmt::format(fmt::runtime(body), ""), setTo({7})), Verdict::Mismatch);
}

TEST(Judge, AllowsTheExactAnswerOfAComposite) {
  const std::string body =
      "input b f32[1] seed=885\ninput x f32[1,1] seed=809\ny = group_norm(x, 1, none, b)\nz = isin(y, b)\nreturn z";
  for (const double answer : {0, 1}) EXPECT_FALSE(judgeTampered(graphOf(body), setTo({answer})).isBug());
}

TEST(Judge, AllowsAnInfinityToLastThroughManySteps) {
  std::string body = "input m0 f32[2,2] values=[1.2, inf, 1.565, -0.686]\n";
  for (int step = 1; step <= 9; ++step) body += fmt::format("s{0}, m{0} = std_mean(m{1})\n", step, step - 1);
  EXPECT_FALSE(judgeTampered(graphOf(body + "return m9"), setTo({INFINITY})).isBug());
}

TEST(Judge, AllowsAFusedMultiplyAddOnlyWhereTheTargetHasThem) {
  const Graph graph = graphOf("input x f32[1] values=[0.829]\np = mul(x, x)\nd = sub(p, p)\nreturn d");
  const auto isBug = [&](double value, bool isOnGpu) {
    RunResult compiled = runEager(graph);
    setTo({value})(compiled.observations.front().tensor);
    return judge(graph, runEager(graph), compiled, runEager, {.isOnGpu = isOnGpu}).isBug();
  };
  // What an H100 gives.
  EXPECT_FALSE(isBug(-2.4143219e-08, true));
  EXPECT_TRUE(isBug(-2.4143219e-08, false));
  EXPECT_TRUE(isBug(1e-4, true));
}

const std::string kHalfModel =
    "input x bf16[8,32] seed=1\ninput w bf16[32,32] seed=2\ninput v bf16[16,32] seed=3\n"
    "a = linear(x, w)\nb = gelu(a)\nc = linear(b, v)\n";

Tamper changeEach(const std::function<double(double, size_t)>& change) {
  return [=](Tensor& tensor) {
    for (size_t i = 0; i < tensor.cells.size(); ++i)
      tensor.cells[i] = realCell(roundTo(tensor.type.dtype, change(tensor.number(i), i)));
  };
}

TEST(Judge, CatchesAnErrorThatMostElementsOfAHalfResultShare) {
  for (const char* ending : {"return c", "d = to(c, f32)\nreturn d"}) {
    const Graph graph = graphOf(kHalfModel + ending);
    const Outcome scaled = judgeTampered(graph, changeEach([](double x, size_t) { return x * 0.97; }));
    ASSERT_EQ(scaled.verdict, Verdict::Mismatch) << ending;
    EXPECT_THAT(scaled.message, testing::ContainsRegex("the typical element is [23].[0-9]% too small"));
    const auto eitherWay = [](double x, size_t i) { return x * (i % 2 == 0 ? 1.05 : 0.95); };
    EXPECT_EQ(judgeTampered(graph, changeEach(eitherWay)).verdict, Verdict::Mismatch) << ending;
  }
}

TEST(Judge, AllowsAHalfResultToBeExactOrToHaveAFewNoisyElements) {
  const Graph graph = graphOf(kHalfModel + "return c");
  const Tensor exact = runEager(graph, {Variation::Mode::Float64}).observations.front().tensor;
  EXPECT_EQ(judgeTampered(graph, changeEach([&](double, size_t i) { return exact.number(i); })).verdict, Verdict::Ok);
  const auto some = [](double x, size_t i) { return i % 8 == 0 ? x * 1.03 : x; };
  EXPECT_FALSE(judgeTampered(graph, changeEach(some)).isBug());
}

TEST(Judge, LooksPastWhatATargetDoesNotPromise) {
  const Graph graph =
      graphOf("input x f32[1] values=[-16.0]\ninput y f32[1] values=[2.0]\ns = exp(x)\nt = neg(y)\nreturn s, t");
  const RunResult eager = runEager(graph);
  RunResult compiled = eager;
  const auto judged = [&](Unpromised unpromised) { return judge(graph, eager, compiled, runEager, {unpromised}); };
  scaleFirst(2)(compiled.observations[0].tensor);
  scaleFirst(2)(compiled.observations.back().tensor);
  EXPECT_TRUE(judged({.writes = true}).isFaint());
  EXPECT_EQ(judged({.smallNumbers = true}).label(), "mismatch (mutation)");
  EXPECT_EQ(judged({.writes = true, .smallNumbers = true}).verdict, Verdict::Ok);
  scaleFirst(2)(compiled.observations[1].tensor);
  EXPECT_THAT(judged({.writes = true, .smallNumbers = true}).message, HasSubstr("output 't'"));
}

TEST(Judge, AllowsARemainderToCancelButNotToMissAnExactZero) {
  const std::string body =
      "input a f32[1] values=[1.122]\ninput b f32[] values=[-0.022]\nr = remainder(a, b)\nreturn r";
  EXPECT_EQ(verdictOf(body, setTo({0})), Verdict::Ok);
  EXPECT_EQ(verdictOf("input a f32[1] values=[1.5]\nr = remainder(a, 0.5)\nreturn r", setTo({0.5})), Verdict::Mismatch);
}

TEST(Judge, AllowsTheGradientsOfSeveralUsesToBeAddedInAnyOrder) {
  const Graph graph = graphOf(
      "input x f32[1] requires_grad\nd = sub(x, x)\ny = mul(d, 3000.1)\nz = mul(x, 0.6)\nreturn y, z\nbackward");
  const auto isBug = [&](double gradient) {
    RunResult compiled = runEager(graph);
    for (Observation& one : compiled.observations) {
      if (one.slot.role == Slot::Role::Gradient) setTo({gradient})(one.tensor);
    }
    return judge(graph, runEager(graph), compiled, runEager).isBug();
  };
  EXPECT_FALSE(isBug(0.6));
  EXPECT_FALSE(isBug(0.60009765625));
  EXPECT_TRUE(isBug(0.66));
}

TEST(Judge, BlamesEagerWhereBothSidesCallItsFaultyKernel) {
  const Graph graph = graphOf("input x f32[2] strides=[0] values=[5, 5]\ny = neg(x)\nreturn y");
  const auto giving = [&](double value) {
    RunResult result = runEager(graph);
    setTo({value})(result.observations.front().tensor);
    return result;
  };
  const Rerun faulty = [&](const Graph& program, Variation variation) {
    return variation.mode == Variation::Mode::Plain ? giving(1) : runEager(program, variation);
  };
  EXPECT_EQ(judge(graph, giving(2), giving(3), faulty).stage(), kEagerStage);
  // Only the target's own eager has read something else than tensift's.
  EXPECT_EQ(judge(graph, giving(2), giving(3), runEager).stage(), kEagerStage);
  EXPECT_EQ(judge(graph, giving(-5), giving(3), runEager).stage(), "");
}

// This kernel of LibTorch's takes its operand to be dense. In plain PyTorch, either side may be right by luck.
TEST(Judge, BlamesEagerForAKernelThatReadsPastItsOperand) {
  const Graph graph = graphOf("input x f16[2] strides=[0] values=[-0.5, -0.5]\ny, i = nanmedian(x, 0)\nreturn y");
  const auto giving = [&](double value) {
    RunResult result = runEager(graph);
    setTo({value})(result.observations.front().tensor);
    return result;
  };
  EXPECT_EQ(judge(graph, giving(-0.5), giving(-336), runEager).stage(), kEagerStage);
  EXPECT_EQ(judge(graph, giving(-348), giving(-336), runEager).stage(), kEagerStage);
}

TEST(Judge, BlamesEagerAlsoBesideUnrelatedRandomNumbers) {
  const Graph graph = graphOf("input x f32[2] strides=[2]\ny = neg_(x)\nr = randn([1])\nreturn y");
  const Rerun faulty = [&](const Graph& program, Variation variation) {
    RunResult result = runEager(program, variation);
    if (variation.mode != Variation::Mode::Contiguous) setTo({7})(result.observations.front().tensor);
    return result;
  };
  EXPECT_EQ(judge(graph, faulty(graph, {}), runEager(graph), faulty).stage(), kEagerStage);
}

TEST(Judge, AFunctionOfOneNumberMustNotOverflowOnTheWay) {
  EXPECT_EQ(verdictOf("input x f32[1] values=[5e21]\ny = asinh(x)\nreturn y", setTo({INFINITY})), Verdict::Mismatch);
}

TEST(Judge, NeedsOneRerunForAGrossErrorInALargeTensor) {
  const Graph graph = graphOf("input x f32[400000]\ny = add(x, 1)\nreturn y");
  const RunResult eager = runEager(graph);
  RunResult compiled = eager;
  std::ranges::reverse(compiled.observations.front().tensor.cells);
  int reruns = 0;
  const Rerun counting = [&](const Graph& program, Variation variation) {
    ++reruns;
    return runEager(program, variation);
  };
  EXPECT_EQ(judge(graph, eager, compiled, counting).verdict, Verdict::Mismatch);
  EXPECT_EQ(reruns, 1);
}

TEST(Judge, AllowsRoundingButNotATenthOfAPercent) {
  const std::string body = "input x f32[4,8] range=[1,2]\ns = softmax(x, 1)\ny = log(s)\nreturn y";
  EXPECT_EQ(verdictOf(body, scaleFirst(1 + 3e-7)), Verdict::Ok);
  const Outcome outcome = judgeTampered(graphOf(body), scaleFirst(1.001));
  EXPECT_EQ(outcome.label(), "mismatch (value)");
  EXPECT_THAT(outcome.message, HasSubstr("output 'y': 1 of 32 elements differ; at [0, 0] eager has"));
  EXPECT_THAT(outcome.message, HasSubstr("float64"));
}

TEST(Judge, LeavesAttentionOpenIfKeysAndValuesDifferInNumber) {
  const auto attention = [](const std::string& keys) {
    return "input q f32[1,3,2]\ninput k f32[1," + keys + ",2]\ny = scaled_dot_product_attention(q, k, q)\nreturn y";
  };
  EXPECT_EQ(verdictOf(attention("3"), setTo({9})), Verdict::Mismatch);
  EXPECT_EQ(verdictOf(attention("4"), setTo({9})), Verdict::Inconclusive);
}

TEST(Judge, ExcusesAnOpenShapeThatNoRerunSurvives) {
  const auto verdictBehind = [](const std::string& source) {
    return verdictOf(
        "input x f32[64] range=[1,2]\nr = " + source + "(x)\nn = nonzero(r)\ny = view(n, [8, 8])\nreturn y",
        [](Tensor& y) { y.type.shape = {4, 16}; });
  };
  EXPECT_EQ(verdictBehind("ones_like"), Verdict::Mismatch);
  EXPECT_EQ(verdictBehind("randn_like"), Verdict::Inconclusive);
}

TEST(Judge, GivesAUsableToleranceWhereOneSideIsNotFinite) {
  const std::vector<std::pair<std::string, double>> cases{{"inf", 1}, {"inf", -INFINITY}, {"-inf", NAN},
                                                          {"nan", 1}, {"1.0", INFINITY},  {"1e307", -1.7e308}};
  for (const auto& [eager, compiled] : cases) {
    const Graph graph = graphOf("input x f64[1] values=[" + eager + "]\ny = mul(x, 2.0)\nreturn y");
    // As it travels from a worker.
    const auto outcome = Json::parse(Json(judgeTampered(graph, setTo({compiled}))).dump()).get<Outcome>();
    ASSERT_TRUE(outcome.mismatch) << eager;
    EXPECT_FALSE(outcome.mismatch->isFaint) << eager;
    EXPECT_TRUE(std::isfinite(outcome.mismatch->atol)) << eager;
  }
}

TEST(Judge, DataMovementAndIntegersAreExact) {
  EXPECT_EQ(verdictOf("input x f32[4] range=[1,2]\ny = flip(x, [0])\nreturn y", scaleFirst(1 + 2e-7)),
            Verdict::Mismatch);
  EXPECT_EQ(verdictOf("input x i64[1] values=[4611686018427387904]\ny = add(x, 1)\nreturn y",
                      [](Tensor& t) { --t.cells[0]; }),
            Verdict::Mismatch);
}

TEST(Judge, AllowsForCancellationInsideOneOperator) {
  const std::string body = "input x f32[3] values=[10000, 0.25, -10000]\ny = sum(x)\nreturn y";
  EXPECT_EQ(verdictOf(body, setTo({0.251})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(body, setTo({1.25})), Verdict::Mismatch);
}

TEST(Judge, AllowsAnOperandToBeCastToANarrowerDTypeFirstOrNot) {
  const std::string body = "input x f32[2] values=[1000.2, 1000]\ny = softmax(x, 0, dtype=f16)\nreturn y";
  EXPECT_NE(verdictOf(body, setTo({0.62, 0.38})), Verdict::Mismatch);
  EXPECT_EQ(verdictOf(body, setTo({9, 9})), Verdict::Mismatch);
}

TEST(Judge, AllowsForCancellationOfIntegersThatAreSummedAsFloats) {
  const auto summed = [](const std::string& large) {
    return "input x i64[3] values=[" + large + ", 7, -" + large + "]\ny = sum(x, dtype=f64)\nreturn y";
  };
  EXPECT_NE(verdictOf(summed("9000000000000000000"), setTo({3})), Verdict::Mismatch);
  EXPECT_EQ(verdictOf(summed("9000"), setTo({3})), Verdict::Mismatch);
}

TEST(Judge, AllowsHalfPrecisionToBeRoundedOnce) {
  const Graph graph =
      graphOf("input x bf16[64]\ninput c bf16[64]\na = mul(x, c)\nb = mul(c, c)\ny = sub(a, b)\nreturn y");
  const Tensor exact = runEager(graph, {Variation::Mode::Float64}).observations.front().tensor;
  EXPECT_EQ(judgeTampered(graph, setTo(numbersOf(exact))).verdict, Verdict::Ok);
}

TEST(Judge, ExcusesAJumpOnlyWhenRoundedValuesReachIt) {
  EXPECT_EQ(
      verdictOf("input x f32[32,50]\ns = softmax(x, -1)\nt = sum(s, [-1])\ny = floor(t)\nreturn y", setTo({0, 1})),
      Verdict::Inconclusive);
  EXPECT_EQ(verdictOf("input x f32[1] values=[1]\ny = floor(x)\nreturn y", setTo({0})), Verdict::Mismatch);
  EXPECT_EQ(verdictOf("input x f32[1] values=[1.25]\na = mul(x, 2)\ny = floor(a)\nreturn y", setTo({3})),
            Verdict::Mismatch);
}

TEST(Judge, ExcusesWhatTakesManyJumpsAtOnce) {
  const Outcome outcome = judgeTampered(
      graphOf("input x f32[200]\ne = exp(x)\nl = log(e)\nsame = eq(l, x)\ny = all(same)\nreturn y"), setTo({1}));
  EXPECT_EQ(outcome.verdict, Verdict::Inconclusive);
  EXPECT_THAT(outcome.message, HasSubstr("behind eq"));
}

TEST(Judge, ExcusesUndefinedValuesButNotTheirNeighboursOrTypes) {
  const std::string cast = "input x f32[2] values=[-3, 7]\ny = to(x, u8)\nreturn y";
  EXPECT_EQ(verdictOf(cast, setTo({0, 7})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(cast, setTo({0, 8})), Verdict::Mismatch);
  EXPECT_EQ(judgeTampered(graphOf(cast), [](Tensor& t) { t.type.dtype = DType::I8; }).label(), "mismatch (dtype)");
  EXPECT_EQ(verdictOf("input x f32[8]\ny = rand_like(x)\nreturn y", setTo({0.5})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf("input x f32[8]\ny = empty_like(x)\nreturn y", setTo({123})), Verdict::Inconclusive);
}

TEST(Judge, TakesAnyIndexOfATieButNoOther) {
  const std::string tied = "input x f32[3] values=[2, 1, 2]\n";
  EXPECT_EQ(verdictOf(tied + "v, y = max(x, 0)\nreturn y", setTo({2})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(tied + "v, y = sort(x)\nreturn y", setTo({1, 2, 0})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(tied + "y = argsort(x, stable=true)\nreturn y", setTo({1, 2, 0})), Verdict::Mismatch);
  for (const std::string op : {"argmin", "argmax"}) {
    EXPECT_EQ(verdictOf("input x f32[3] values=[nan, 1, nan]\ny = " + op + "(x)\nreturn y", setTo({2})),
              Verdict::Inconclusive);
    EXPECT_EQ(verdictOf("input x f32[3] values=[nan, 1, 1]\ny = " + op + "(x)\nreturn y", setTo({2})),
              Verdict::Mismatch);
  }
  EXPECT_EQ(verdictOf("input x f32[3] values=[3, 1, 2]\ny = argmax(x)\nreturn y", setTo({2})), Verdict::Mismatch);
}

TEST(Judge, LetsEachUserRoundAHalfByItself) {
  const auto verdictIn = [](const std::string& dtype, const std::string& first, double difference) {
    return verdictOf(
        "input x " + dtype + "[2] values=[0, 0.80859375]\na = " + first + "\nm = amax(a)\ny = sub(a, m)\nreturn y",
        [&](Tensor& y) { y.cells[1] = realCell(difference); });
  };
  EXPECT_EQ(verdictIn("bf16", "mul(x, 3.0)", 0x1p-8), Verdict::Ok);
  EXPECT_EQ(verdictIn("bf16", "mul(x, 3.0)", 0.25), Verdict::Mismatch);
  EXPECT_EQ(verdictIn("bf16", "flip(x, [0])", 0x1p-8), Verdict::Mismatch);
  EXPECT_EQ(verdictIn("f32", "mul(x, 3.0)", 0x1p-8), Verdict::Mismatch);
}

TEST(Judge, ATieExcusesNoIndexOfAnotherElement) {
  const std::string tied = "input x f32[1,5] values=[0, 2, 1, 2, 1]\n";
  for (const std::string call : {"v, y = max(x, 1)", "v, y = max(x, -1, true)", "y = argmax(x)", "v, y = topk(x, 1)",
                                 "y = argmax(x, keepdim=true)", "b = gt(x, 1.5)\nv, y = max(b, 1)"}) {
    EXPECT_NE(verdictOf(tied + call + "\nreturn y", setTo({3})), Verdict::Mismatch) << call;
    for (const double index : {0, 2, 5, -2})
      EXPECT_EQ(verdictOf(tied + call + "\nreturn y", setTo({index})), Verdict::Mismatch) << call << " " << index;
  }
  EXPECT_EQ(verdictOf(tied + "v, y = sort(x)\nreturn y", setTo({0, 4, 2, 3, 1})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(tied + "v, y = sort(x)\nreturn y", setTo({0, 4, 3, 2, 1})), Verdict::Mismatch);
  EXPECT_EQ(verdictOf(tied + "input n = 1\nv, y = max(x, n)\nreturn y", setTo({3})), Verdict::Inconclusive);
  // Rounding may order these otherwise.
  EXPECT_EQ(verdictOf("input x bf16[3] values=[1, 1.0078125, 1]\ne = exp(x)\ns = sub(e, x)\ny = argmin(s)\nreturn y",
                      setTo({1})),
            Verdict::Inconclusive);
}

TEST(Judge, LetsAGradientGoToAnyOfEqualInfinitiesOrZerosButNoOtherElement) {
  const auto verdictWith = [](const std::string& call, const std::vector<double>& gradient,
                              const std::string& values = "inf, 1, inf") {
    const Graph graph =
        graphOf("input x f32[3] values=[" + values + "] requires_grad\ny = " + call + "\nreturn y\nbackward");
    const RunResult eager = runEager(graph);
    RunResult compiled = eager;
    for (Observation& observation : compiled.observations) {
      if (observation.slot.role == Slot::Role::Gradient) setTo(gradient)(observation.tensor);
    }
    return judge(graph, eager, compiled, runEager);
  };
  for (const std::vector<double>& gradient : {std::vector{1.0, 0.0, 0.0}, {0.0, 0.0, 1.0}})
    EXPECT_FALSE(verdictWith("quantile(x, 1.0, 0)", gradient, "0.0, -1, -0.0").isBug());
  EXPECT_TRUE(verdictWith("quantile(x, 1.0, 0)", {0, 1, 0}, "0.0, -1, -0.0").isBug());
  for (const std::string call : {"quantile(x, 1.0)", "quantile(x, 0.5, interpolation=\"lower\")"}) {
    EXPECT_FALSE(verdictWith(call, {1, 0, 0}).isBug()) << call;
    EXPECT_FALSE(verdictWith(call, {0, 0, 1}).isBug()) << call;
    EXPECT_TRUE(verdictWith(call, {0, 1, 0}).isBug()) << call;
  }
}

TEST(Judge, AllowsABackwardPassTheRoundingOfAutocast) {
  const auto isBugWith = [](const std::string& context, double factor) {
    const Graph graph = graphOf(
        context + "input x f32[1,2] seed=176 requires_grad\ny = linalg_matrix_norm(x, \"nuc\")\nreturn y\nbackward");
    const RunResult eager = runEager(graph);
    RunResult compiled = eager;
    for (Observation& observation : compiled.observations) {
      if (observation.slot.role == Slot::Role::Gradient) scaleFirst(factor)(observation.tensor);
    }
    return judge(graph, eager, compiled, runEager).isBug();
  };
  EXPECT_FALSE(isBugWith("with autocast=bf16\n", 1.003));
  EXPECT_TRUE(isBugWith("with autocast=bf16\n", 1.5));
  EXPECT_TRUE(isBugWith("", 1.003));
}

TEST(Judge, AllowsASmallGradientUnderAutocastTheErrorOfALargeOne) {
  const Graph graph = graphOf(
      "with autocast=bf16\ninput a f32[3,3] seed=429 requires_grad\ninput b f32[3,4] seed=8\n"
      "y = linalg_solve(a, b)\nreturn y\nbackward");
  const RunResult eager = runEager(graph);
  const auto isBugWith = [&](double error) {
    RunResult compiled = eager;
    Tensor& gradient = std::ranges::find(compiled.observations, Slot{Slot::Role::Gradient}, &Observation::slot)->tensor;
    // The smallest, at -0.062.
    gradient.cells[7] = realCell(gradient.number(7) + error);
    return judge(graph, eager, compiled, runEager).isBug();
  };
  EXPECT_FALSE(isBugWith(0.0066));
  EXPECT_TRUE(isBugWith(1));
}

TEST(Judge, TakesTooFewRunningStatisticsForAnUndefinedRead) {
  const auto verdictWith = [](int channels) {
    return verdictOf(fmt::format("input x f32[1,4]\ninput m f32[{}] range=[1,2]\n"
                                 "y, a, b = native_batch_norm(x, none, none, m, m, false, 0.1, 0.1)\nreturn y",
                                 channels),
                     setTo({7}));
  };
  EXPECT_EQ(verdictWith(1), Verdict::Inconclusive);
  EXPECT_EQ(verdictWith(4), Verdict::Mismatch);
}

TEST(Judge, SeesAnErrorInASmallProbability) {
  EXPECT_EQ(verdictOf("input x f32[2] values=[-6, 6]\ny = softmax(x, 0)\nreturn y", scaleFirst(1.001)),
            Verdict::Mismatch);
}

TEST(Judge, ExcusesAWriteOnlyWhereMemoryOverlaps) {
  const auto written = [](const std::string& window) {
    return "input x f32[4] values=[1, 2, 3, 4]\nu = unfold(x, 0, 2, " + window + ")\ny = add_(u, 1)\nreturn y";
  };
  EXPECT_EQ(verdictOf(written("1"), setTo({0})), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(written("2"), setTo({0})), Verdict::Mismatch);
}

TEST(Judge, MeasuresAComplexPartAgainstTheWholeNumber) {
  const std::string body = "input x c64[1] values=[1000, 0]\ny = mul(x, 2)\nreturn y";
  EXPECT_EQ(verdictOf(body, setTo({2000, 1e-4})), Verdict::Ok);
  EXPECT_EQ(verdictOf(body, setTo({2000, 2})), Verdict::Mismatch);
}

TEST(Judge, NamesTheKindOfWhatDiffers) {
  const Graph graph =
      graphOf("input w f32[2,3] requires_grad\ninput x f32[2,3]\ny = sin(w)\nz = add_(x, 1)\nreturn y\nbackward");
  const auto labelAfter = [&](const Slot& slot, const Tamper& tamper) {
    const RunResult eager = runEager(graph);
    RunResult compiled = eager;
    tamper(std::ranges::find(compiled.observations, slot, &Observation::slot)->tensor);
    return judge(graph, eager, compiled, runEager).label();
  };
  const Tamper transposeMemory = [](Tensor& tensor) { tensor.strides = {1, 2}; };
  using enum Slot::Role;
  EXPECT_EQ(labelAfter({Gradient, 0, 0}, scaleFirst(1.01)), "mismatch (gradient)");
  EXPECT_EQ(labelAfter({InputAfter, 0, 1}, scaleFirst(1.01)), "mismatch (mutation)");
  EXPECT_EQ(labelAfter({Output, 0, 0}, [](Tensor& tensor) { tensor.type.shape = {3, 2}; }), "mismatch (shape)");
  EXPECT_EQ(labelAfter({Output, 0, 0}, transposeMemory), "mismatch (strides)");
  const Tamper both = [&](Tensor& tensor) {
    transposeMemory(tensor);
    scaleFirst(2)(tensor);
  };
  EXPECT_EQ(labelAfter({Output, 0, 0}, both), "mismatch (value)");
  EXPECT_EQ(verdictOf("input x f32[1,3]\ny = sin(x)\nreturn y", [](Tensor& t) { t.strides[0] = 7; }), Verdict::Ok);
}

TEST(Judge, NoticesNanAndTheSignOfZero) {
  EXPECT_EQ(verdictOf("input x f32[1] values=[nan]\ny = sum(x)\nreturn y", setTo({0})), Verdict::Mismatch);
  const std::string zero = "input x f32[1] values=[-0.0]\n";
  EXPECT_EQ(verdictOf(zero + "a = add(x, 0.0)\ny = reciprocal(a)\nreturn y", setTo({-INFINITY})), Verdict::Mismatch);
  EXPECT_FALSE(judgeTampered(graphOf(zero + "a = relu(x)\ny = reciprocal(a)\nreturn y"), scaleFirst(-1)).isBug());
}

TEST(Judge, SeesAnErrorInASmallNumberAndSaysThatItIsFaint) {
  const Graph graph = graphOf("input x f32[1] values=[0.001]\ny = mul(x, x)\nreturn y");
  const Outcome outcome = judgeTampered(graph, scaleFirst(1.001));
  ASSERT_TRUE(outcome.isFaint());
  EXPECT_LT(outcome.mismatch->atol, 1e-9);
  EXPECT_EQ(judgeTampered(graph, scaleFirst(1.0001)).verdict, Verdict::Ok);
  EXPECT_FALSE(judgeTampered(graph, scaleFirst(100)).isFaint());
  // A formula with a constant in it may cancel.
  EXPECT_EQ(verdictOf("input x f32[1] values=[1e-6]\ny = expm1(x)\nreturn y", scaleFirst(0.95)), Verdict::Ok);
}

TEST(Judge, ComparesRandomNumbersOnlyWhenBothSidesShareThem) {
  const std::string body = "input x f32[8]\ny = rand_like(x)\nreturn y";
  EXPECT_EQ(verdictOf(body, scaleFirst(1.01)), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf("option fallback_random=true\n" + body, scaleFirst(1.01)), Verdict::Mismatch);
}

TEST(Judge, ExcusesAnOverflowOnlyWhereTheHugeNumberReaches) {
  const auto spread = [](const std::string& values) {
    return "input x f32[2,2] values=" + values + "\ny = std(x, [1])\nreturn y";
  };
  const Tamper infinite = [](Tensor& t) { t.cells[0] = realCell(INFINITY); };
  EXPECT_EQ(verdictOf(spread("[1e30, 2, 3, 4]"), infinite), Verdict::Inconclusive);
  EXPECT_EQ(verdictOf(spread("[1, 2, 1e30, 4]"), infinite), Verdict::Mismatch);
}

TEST(Judge, ANanStaysOneThroughTheOperatorsBehindIt) {
  EXPECT_EQ(verdictOf("input x f32[2] values=[nan, inf]\ns = sum(x)\ny = atan(s)\nreturn y", setTo({1.5707964})),
            Verdict::Mismatch);
  // A running mean meets its own infinity, and a sum does not.
  EXPECT_EQ(verdictOf("input x f32[3] values=[-inf, 1, 2]\ns, y = std_mean(x)\nreturn y", setTo({-INFINITY})),
            Verdict::Inconclusive);
}

TEST(Judge, AllowsHalfPrecisionOnlyWhereAutocastLowersIt) {
  const std::string start = "with autocast=bf16\ninput x f32[2,2] range=[1,2]\n";
  EXPECT_EQ(verdictOf(start + "y = nanmean(x)\nreturn y", scaleFirst(1.001)), Verdict::Mismatch);
  EXPECT_EQ(verdictOf(start + "m = mm(x, x)\ny = add(m, x)\nreturn y", scaleFirst(1.001)), Verdict::Inconclusive);
}

TEST(Judge, BlamesEagerWhenItContradictsItself) {
  const Graph graph = graphOf("input x f32[3] range=[1,2]\ny = sin(x)\nreturn y");
  const RunResult right = runEager(graph);
  RunResult wrong = right;
  scaleFirst(2)(wrong.observations.front().tensor);
  EXPECT_EQ(judge(graph, wrong, right, runEager).stage(), "eager");
  EXPECT_EQ(judge(graph, right, wrong, runEager).stage(), "");
}

TEST(Judge, SortsFailuresByWhoRaised) {
  const Graph graph = graphOf("input x f32[1]\nreturn x");
  const RunResult fine = runEager(graph);
  const RunResult raises{Failure{"RuntimeError", "no"}};
  const RunResult dies{Failure{.type = "SIGFPE", .message = "the process died", .processDied = true}};
  const RunResult declines{Failure{.type = "Unsupported", .message = "that", .traits = {"graph break"}}};
  const RunResult asserts{Failure{"RuntimeError", "x INTERNAL ASSERT FAILED at", "", "eager"}};
  const auto label = [&](const RunResult& eager, const RunResult& compiled) {
    return judge(graph, eager, compiled, runEager).label();
  };
  EXPECT_EQ(label(fine, raises), "crash");
  EXPECT_EQ(label(fine, declines), "unsupported");
  EXPECT_EQ(label(raises, raises), "invalid");
  EXPECT_EQ(label(raises, dies), "crash");
  EXPECT_EQ(label(raises, fine), "mismatch (swallowed-error)");
  EXPECT_EQ(judge(graph, asserts, fine, runEager).stage(), "eager");
}

TEST(Judge, BlamesEagerAlsoWhereContiguousCopiesAreRejected) {
  const Outcome outcome = runOnBuiltin(graphOf(
      "input x f32[2,2,2,2,2] strides=[144,12,6,1,12]\ninput d f32[2,2,2,2] seed=1\ninput w f32[2]\ninput b f32[1]\n"
      "s = diagonal_scatter(x, d)\ny = linear(s, w, b)\nreturn y"));
  EXPECT_EQ(outcome.verdict, Verdict::Mismatch);
  EXPECT_EQ(outcome.stage(), kEagerStage);
}

TEST(Judge, CatchesAGrossErrorInNearlyEveryGeneratedProgram) {
  int tampered = 0;
  int caught = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    const Graph graph = sampleProgram(random, 6);
    const RunResult eager = runEager(graph);
    if (eager.failure) continue;
    const Tensor& output = eager.observations.front().tensor;
    if (output.cells.empty() || output.type.dtype != DType::F32 || !output.isFinite()) continue;
    ++tampered;
    caught += judgeTampered(graph, [](Tensor& t) { t.cells[0] = realCell((t.number(0) * 1.5) + 1); }).isBug() ? 1 : 0;
  }
  EXPECT_GT(tampered, 100);
  EXPECT_GT(caught, 0.9 * tampered);
}

}  // namespace
}  // namespace tensift
