#include "graph/ir/edit.h"
#include "graph/ir/memory.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

constexpr std::string_view kEveryFeature = R"(tensift-graph 1
option dynamic=true
option cpp.simdlen=1
with no_grad
with autocast=bf16
function twice(p) out_variant
  q = add(p, p)
  return q
function bump_(p, by)
  q = add_(p, by)
  return p
input x f32[2,3] seed=7 strides=[1,2] offset=1 requires_grad dynamic=[0]
input view f32[2] shares=x offset=2
input i i64[2] seed=3 range=[0,3]
input edge f16[4] values=[nan, -inf, -0.0, 0.5]
input flag bool[] values=[1]
input z c64[2] values=[1.0, -2.0, 0.5, 0.0]
input tiny f8e4m3[4] seed=2 special=[nan, 448.0]
input huge u64[1] values=[18446744073709551615]
input scale = 0.5
a = add.Tensor(x, -1.5e-07, alpha=2)
low, high = aminmax(a, dim=0)
b = gelu(a, approximate="tanh")
c = clamp(b, none, inf)
d = to(c, bf16)
e = cat([low, high, view], 0)
f = custom.twice(e)
g = custom.bump_(f, e)
h = cond(flag, twice, twice, [g])
k = mul(h, scale)
m = clone(k, memory_format=torch.contiguous_format)
return d, m
backward
call
input x f32[4,3] seed=9 requires_grad
input scale = 3
)";

TEST(GraphText, CanonicalTextIsUnchangedByReadingAndPrinting) {
  EXPECT_EQ(printGraph(parseGraph(kEveryFeature)), kEveryFeature);
}

TEST(GraphText, GeneratedProgramsSurviveTheRoundTrip) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const Graph graph = sampleProgram(random, 8);
    const Graph reread = parseGraph(printGraph(graph));
    ASSERT_EQ(printGraph(reread), printGraph(graph));
    const auto before = materialize(graph.inputs).storages;
    const auto after = materialize(reread.inputs).storages;
    for (size_t i = 0; i < before.size(); ++i) ASSERT_EQ(before[i].cells, after[i].cells) << printGraph(graph);
  }
}

TEST(GraphText, EveryFloatLiteralReadsBackExactly) {
  Random random(1);
  for (const DType dtype : {DType::F8E5M2, DType::F16, DType::BF16, DType::F32, DType::F64}) {
    Graph graph{{}, {{"x", {dtype, {2000}}}}, {}, {"x"}, false, {}};
    auto& values = graph.inputs[0].values.emplace();
    while (values.size() < 2000) {
      values.push_back(realCell(roundTo(dtype, std::ldexp(random.unit() - 0.5, random.between(-140, 130)))));
    }
    EXPECT_EQ(parseGraph(printGraph(graph)).inputs[0].values, values) << info(dtype).name;
  }
}

TEST(GraphText, ReadsTextAsPeopleTypeAndSaveIt) {
  const Graph graph = parseGraph(
      "\xEF\xBB\xBF# first\r\n\r\n tensift-graph\t1 # version\r\ninput x float32[ 2 , 2 ] values=[[1,2],[3,4]]  \r\n"
      "y=torch.ops.aten.sum(x,[0,],True,dtype=torch.float64)\r\nz = aten.clamp(y,\xC2\xA0None, +2)\r\nreturn z");
  EXPECT_EQ(printGraph(graph),
            "tensift-graph 1\ninput x f32[2,2] values=[1.0, 2.0, 3.0, 4.0]\ny = sum(x, [0], true, dtype=f64)\n"
            "z = clamp(y, none, 2)\nreturn z\n");
}

TEST(GraphText, ValuesMayBeNamedLikeKeywordsAndDTypes) {
  const std::string text =
      "tensift-graph 1\ninput input f32[2] seed=1\nf16 = sin(input)\ncall = to(f16, torch.float16)\nreturn call\n";
  EXPECT_EQ(printGraph(parseGraph(text)), text);
}

TEST(GraphText, ErrorsNameLineColumnAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"y = sin(xx)\nreturn y", "3:9: 'xx' is not defined; did you mean 'x'?"},
      {"y = sin(x\nreturn y", "3:10: expected ',' or ')', found the end of the line"},
      {"y = sin(y)\nreturn y", "3:9: 'y' is not defined"},
      {"x = sin(x)\nreturn x", "3:1: 'x' is already defined"},
      {"y = add(x, 1.2.3)", "3:12: '1.2.3' is not a number"},
      {"y = add(x, 99999999999999999999)", "3:12: the number '99999999999999999999' is out of range"},
      {"y = add(x, alpha=1, x)", "3:21: a positional argument cannot follow a keyword argument"},
      {"y = gelu(x, approximate=\"tanh)", "3:25: unclosed string"},
      {"y = x * 2", "3:7: expected '(' after the operator, found '*'"},
      {"y = x @ 2", "3:7: unexpected character '@'"},
      {"y = sin(x)\n", "4:1: the graph has no 'return' line"},
      {"return x\ny = sin(x)", "4:1: only 'backward' and 'call' may follow 'return'"},
      {"input y f33[2]", "3:9: 'f33' is not a dtype"},
      {"input y f32[-2]", "3:7: input 'y': a size cannot be negative"},
      {"input y f32[99999999999,99999999999]", "3:7: input 'y': an input spans at most"},
      {"input y f32[2] strides=[4611686018427387904]", "3:7: input 'y': an input spans at most"},
      {"input y f32[2] sead=1", "3:16: an input has no attribute 'sead'"},
      {"input y f32[2] values=[1]", "3:7: input 'y': f32[2] holds 2 values, but 1 are given"},
      {"input y u8[1] values=[256]", "3:22: value 1 does not fit u8"},
      {"input y i64[2] shares=x", "3:7: input 'y': 'x' has another dtype"},
      {"return x\ncall\ninput y f32[2]", "5:7: 'y' is not an input of the graph"},
      {"input z c64[1] values=[1]", "3:7: input 'z': c64[1] holds 2 values (two for each element)"},
      {"input s = x", "3:11: expected a number, true or false"},
      {"input s = 1\nreturn s", "4:1: 's' is a number"},
      {"input s = 1\nreturn x\ncall\ninput s f32[]", "6:7: 's' is a number in the first call"},
      {"with autocast=f32", "3:6: expected no_grad, inference_mode, autocast=bf16 or autocast=f16"},
      {"with no_grad\nwith inference_mode", "4:6: the gradient mode is given twice"},
      {"y = custom.f(x)", "3:5: no function 'f' is defined above"},
      {"function f(a)\n  return x", "4:10: 'x' is not defined"},
      {"function f(a)\n  return a\ny = custom.f(x, x)", "5:5: 'f' takes 1 tensor and returns 1"},
      {"function f(a)\n  return a\ny = cond(x, f, [x])", "5:5: cond is written"},
      {"function f(a)\n  return a\ny = sin(f)", "5:5: only cond takes a function"},
      {"function f_(a, b)\n  return b", "3:10: function 'f_': its name says that it writes to 'a'"},
      {"y = cat(" + std::string(100000, '['), "3:41: lists nest at most 32 deep"},
  };
  for (const auto& [body, expected] : cases) {
    const std::string text = "input x f32[2]\n" + body;
    EXPECT_THAT([&] { graphOf(text); }, testing::ThrowsMessage<GraphError>(testing::StartsWith(expected)));
  }
  EXPECT_THAT([] { parseGraph(""); }, testing::ThrowsMessage<GraphError>(HasSubstr("1:1: expected the header")));
  EXPECT_THAT([] { parseGraph("tensift-graph 2\n"); },
              testing::ThrowsMessage<GraphError>(HasSubstr("1:15: format version 2")));
}

TEST(GraphText, DamagedTextIsReadOrRefusedButNothingElse) {
  Random random(5);
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text(kEveryFeature);
    text.replace(random.below(text.size()), random.below(4), random.below(2), random.pick(kEveryFeature));
    try {
      const std::string printed = printGraph(parseGraph(text));
      ASSERT_EQ(printGraph(parseGraph(printed)), printed) << text;
    } catch (const GraphError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 5000);
  EXPECT_LT(refused, 19000);
}

// Stored graphs rely on these very numbers.
TEST(InputMemory, SeededValuesNeverChange) {
  const auto storages = materialize(graphOf("input x f64[3] seed=7\ninput i i32[4] seed=7\ninput b bool[4] seed=7\n"
                                            "input r i64[4] seed=7 range=[10,20]\nreturn x")
                                        .inputs)
                            .storages;
  EXPECT_THAT(numbersOf(storages[0]), ElementsAre(1.707, -0.488, -1.62));
  EXPECT_THAT(numbersOf(storages[1]), ElementsAre(-4, 5, 7, 2));
  EXPECT_THAT(numbersOf(storages[2]), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(numbersOf(storages[3]), ElementsAre(13, 10, 19, 15));
}

TEST(InputMemory, SharedInputsSeeTheSameStorage) {
  const Graph graph =
      graphOf("input x i64[2,2] values=[1,2,3,4] strides=[1,2]\ninput y i64[2] shares=x offset=1\nreturn y");
  const InputMemory memory = materialize(graph.inputs);
  ASSERT_EQ(memory.storages.size(), 1);
  EXPECT_THAT(numbersOf(readInput(graph.inputs[0], memory.storages[0])), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(numbersOf(readInput(graph.inputs[1], memory.storages[0])), ElementsAre(3, 2));
}

TEST(InputMemory, AQuarterOfTheValuesAreSpecial) {
  const auto values = numbersOf(materialize(graphOf("input x i64[4000] special=[100]\nreturn x").inputs).storages[0]);
  EXPECT_NEAR(std::ranges::count(values, 100), 1000, 100);
}

TEST(GraphEdit, DeadCodeGoesButMutationsStay) {
  Graph graph =
      graphOf("input x f32[2]\ninput unused f32[2]\na = sin(unused)\nv = select(x, 0, 0)\nw = add_(v, 1)\nreturn x");
  removeDeadCode(graph);
  renumber(graph);
  EXPECT_EQ(printGraph(graph),
            "tensift-graph 1\ninput x0 f32[2] seed=1\nv0 = select(x0, 0, 0)\nv1 = add_(v0, 1)\nreturn x0\n");
}

TEST(Edit, RetypingKeepsAnExtremeValueExtreme) {
  Input input = graphOf("input x i64[3] values=[9223372036854775807, -9223372036854775807, 5]\nreturn x").inputs[0];
  retype(input, DType::I8);
  EXPECT_THAT(*input.values, ElementsAre(127, -128, 5));
}

}  // namespace
}  // namespace tensift
