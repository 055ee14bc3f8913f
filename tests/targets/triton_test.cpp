#include <fmt/format.h>

#include "fuzz/generate/shape_patterns.h"
#include "targets/supervised_target.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

SupervisedTarget& triton() {
  static SupervisedTarget target([] {
    TargetSpec spec = torchSpec();
    spec.name = "triton";
    spec.settings.imports = {"faulty_triton"};
    spec.settings.folder = sourcePath("tests/data");
    return spec;
  }());
  return target;
}

Outcome interpret(const std::string& body) {
  return triton().run(graphOf(body), {.stopAfter = std::string(kInterpreterStage), .dumpsIr = true});
}

TEST(Triton, EachKindOfKernelIsReachedAndAgreesWithEager) {
  const std::vector<std::pair<std::string, std::string>> kernels{
      {"triton_poi_", "input x f32[1,2,4,4]\ny = upsample_bilinear2d(x, [7,7], false)\nreturn y"},
      {"triton_per_", "input x f32[3,20]\ny = argmax(x, 1)\nreturn y"},
      {"online_softmax", "option triton.persistent_reductions=false\ninput x bf16[3,50]\ny = softmax(x, 1)\nreturn y"},
      {"welford", "input x f32[2,20000]\ny = var(x)\nreturn y"},
      {"triton_spl_", "input x i64[20000]\ny = cumsum(x, 0)\nreturn y"},
      {"sort_with_index", "input x f32[3,17]\ny, i = sort(x, 1)\nreturn y"},
      {"atomic_add",
       "input x f32[4,3]\ninput i i64[9] range=[0,4]\ninput s f32[9,3]\ny = index_add(x, 0, i, s)\nreturn y"},
      {"RSPLIT_SIZE",
       "option triton.mix_order_reduction_non_strict_mode=true\ninput x f32[64,32]\na = sum(x, [0])\nb = sum(x, "
       "[1])\nreturn a, b"},
      {"num_xblocks_1",
       "option combo_kernels=true\ninput x f32[5]\ninput z f32[7,2]\na = exp(x)\nb = neg(z)\nreturn a, b"},
      {"_body_1",
       "option combo_kernels=true\noption combo_kernel_per_subkernel_blocks=true\ninput x f32[5]\ninput z f32[7,2]\na "
       "= exp(x)\nb = neg(z)\nreturn a, b"},
      {"make_block_ptr", "option triton.use_block_ptr=true\ninput x f32[40]\ny = neg(x)\nreturn y"},
      {"make_tensor_descriptor",
       "option triton.use_tensor_descriptor=true\noption assume_aligned_inputs=true\ninput x f32[5,40]\ny = "
       "neg(x)\nreturn y"},
      {"to(tl.int64)", "option int64_indexing=true\ninput x f32[5,7]\ny = flip(x, [1])\nreturn y"},
      {"tl.dot",
       "option max_autotune_gemm=true\ninput a f32[20,30]\ninput b f32[30,17]\nm = mm(a, b)\ny = relu(m)\nreturn y"},
      {"triton_poi_",
       "input x f32[2,3,5,5] requires_grad\ninput w f32[4,3,2,2]\nc = conv2d(x, w)\ny = gelu(c)\nreturn y\nbackward"},
  };
  for (const auto& [sign, body] : kernels) {
    const Outcome outcome = interpret(body);
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message << "\n" << body;
    EXPECT_THAT(outcome.ir, HasSubstr(sign));
  }
}

TEST(Triton, ADecompositionThatAsksForTheDeviceThroughAHelperTakesItsBranchForCuda) {
  const std::vector<std::pair<std::string, std::string>> signs{
      // On the CPU these two are left to eager.
      {"associative_scan", "input x f32[6]\ninput m bool[6]\ninput s f32[6]\ny = masked_scatter(x, m, s)\nreturn y"},
      {"tl.sum",
       "input x f32[2,3,5,5]\ninput w f32[4,3,2,2] requires_grad\ninput b f32[4] requires_grad\ny = conv2d(x, w, "
       "b)\nreturn y\nbackward"},
  };
  for (const auto& [sign, body] : signs) {
    const Outcome outcome = interpret(body);
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message << "\n" << body;
    EXPECT_THAT(outcome.ir, HasSubstr(sign));
  }
}

TEST(Triton, WhatCudaKeepsInAnotherFormFitsTheBackwardPass) {
  for (const char* call :
       {"y = layer_norm(x, [3], w)", "y, m, r = native_batch_norm(x, w, w, none, none, true, 0.1, 0.001)",
        "y = batch_norm(x, w, w, v, v, false, 0.1, 0.001, false)", "y = log_sigmoid(x)"}) {
    const Outcome outcome =
        interpret(fmt::format("input x bf16[8,3] requires_grad\ninput w bf16[3] requires_grad\ninput v bf16[3] "
                              "range=[1,2]\n{}\nreturn y\nbackward",
                              call));
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message << "\n" << call;
  }
}

TEST(Triton, AViewThatOnlyCudaReturnsIsNoBug) {
  const Outcome outcome = interpret("input x f32[2,2,6,3] strides=[36,1,6,2]\ny = channel_shuffle(x, 2)\nreturn y");
  EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message;
}

TEST(Triton, RandomNumbersAreCompiledByAPyTorchWithoutCuda) {
  const Outcome outcome = interpret("input x f32[8]\ny = rand_like(x)\nreturn y");
  EXPECT_EQ(outcome.verdict, Verdict::Inconclusive) << outcome.message;
  EXPECT_THAT(outcome.ir, HasSubstr("rand"));
}

TEST(Triton, NumbersAreAsTritonDefinesThem) {
  for (const char* body : {
           "input a i32[6] values=[-7,7,-7,7,0,-8]\ninput b i32[6] values=[2,-2,-2,2,3,2]\nq = floor_divide(a, b)\n"
           "r = remainder(a, b)\nm = fmod(a, b)\nreturn q, r, m",
           "input a u8[4] values=[200,3,255,128]\ninput b u8[4] values=[7,1,2,3]\nq = floor_divide(a, b)\n"
           "s = bitwise_right_shift(a, b)\nl = bitwise_left_shift(a, b)\ng = gt(a, b)\nf = to(a, f32)\nreturn q, s, l, "
           "g, f",
           "input x f32[5] values=[1.00390625,1.01171875,-2.7,300,nan]\nb = to(x, bf16)\nh = to(x, f16)\n"
           "e = to(x, f8e4m3)\nreturn b, h, e",
           "input x f32[4] values=[-2.7,2.7,0,-0.5]\ni = to(x, i8)\nb = to(x, bool)\nv = view(x, i32)\nreturn i, b, v",
       }) {
    const Outcome outcome = interpret(body);
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message << "\n" << body;
  }
}

TEST(Triton, AtomicSumsOfHalvesRoundAtEveryStep) {
  for (const char* body : {
           "input x bf16[40,2]\ninput i i64[40,600] range=[0,2]\ninput s bf16[40,600]\ny = scatter_add(x, 1, i, "
           "s)\nreturn y",
           "input x f16[40,2] requires_grad\ninput i i64[40,600] range=[0,2]\ny = gather(x, 1, i)\nreturn y\nbackward",
       }) {
    const Outcome outcome = interpret(body);
    EXPECT_FALSE(outcome.isBug()) << outcome.message << "\n" << body;
    EXPECT_THAT(outcome.ir, HasSubstr("atomic_add"));
  }
}

TEST(Triton, WhatEagerRejectsOnAGpuIsInvalid) {
  const Outcome outcome = interpret("input x i32[3,3]\ny = matmul(x, x)\nreturn y");
  EXPECT_EQ(outcome.verdict, Verdict::Invalid);
  EXPECT_THAT(outcome.message, HasSubstr("CUDA has no kernel of mm for torch.int32"));
  EXPECT_EQ(interpret("input x u16[3]\ninput z f32[3]\ny = mul(x, z)\nreturn y").verdict, Verdict::Ok);
}

TEST(Triton, LibdeviceAgreesWithEager) {
  std::string nodes;
  std::string outputs = "return x";
  for (const std::string_view op : splitAt(
           "abs asin acosh atanh ceil cos erf erfc erfinv exp exp2 expm1 floor isinf isnan lgamma log log10 log1p log2 "
           "round rsqrt signbit sin sqrt tan tanh trunc special_erfcx i0 special_i1 special_bessel_j0 "
           "special_bessel_j1 "
           "special_bessel_y0 special_bessel_y1 atan2 copysign fmod hypot nextafter pow",
           ' ')) {
    const bool isBinary = std::ranges::count(splitAt("atan2 copysign fmod hypot nextafter pow", ' '), op) > 0;
    nodes += fmt::format("v_{0} = {0}(x{1})\n", op, isBinary ? ", z" : "");
    outputs += fmt::format(", v_{}", op);
  }
  for (const char* dtype : {"f32", "f64"}) {
    const Outcome outcome = interpret(fmt::format(
        "input x {0}[6] values=[0.3,-0.6,1.7,2.5,11.2,nan]\ninput z {0}[6] values=[2,3,-0.7,1.1,0.4,1]\n{1}{2}", dtype,
        nodes, outputs));
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << dtype << ": " << outcome.message;
  }
}

TEST(Triton, ARaceBetweenTheProgramsOfAGridIsABug) {
  const Outcome outcome = interpret(
      "input x bool[12] values=[0,0,0,0,0,0,0,0,0,0,0,0]\ninput z bool[12] values=[0,0,0,0,0,0,0,0,0,0,0,1]\n"
      "y = logical_xor_(x, z)\nreturn y");
  EXPECT_EQ(outcome.verdict, Verdict::Mismatch) << outcome.message;
  EXPECT_THAT(outcome.message, HasSubstr("reverse order"));
  EXPECT_EQ(interpret("input x i32[12]\ny = neg_(x)\nreturn y").verdict, Verdict::Ok);
}

TEST(Triton, AWrongKernelIsABugAndALimitOfTheInterpreterIsNone) {
  const auto expected = std::to_array<std::array<const char*, 3>>({
      {"cosh", "mismatch (value)", "elements differ"},
      {"sinh", "crash", "a kernel loads outside a tensor"},
      {"atan", "mismatch (value)", "only with small blocks"},
      {"asinh", "crash", "power of 2"},
      {"acos", "unsupported", "the interpreter lacks"},
  });
  for (const auto& [op, label, words] : expected) {
    const Outcome outcome = triton().run(graphOf(fmt::format("input x f32[12] range=[0,1]\ny = {}(x)\nreturn y", op)));
    EXPECT_EQ(outcome.label(), label) << op << ": " << outcome.message;
    EXPECT_THAT(outcome.message, HasSubstr(words));
  }
}

class TritonCommands : public InFolder {};

TEST_F(TritonCommands, AScriptsOwnKernelRunsOnBothSides) {
  for (const auto& [op, verdict] : {std::pair{"cos", "ok"}, {"cosh", "mismatch"}}) {
    writeFile(path("own.py"), fmt::format(R"(import torch, triton, triton.language as tl
@triton.jit
def double(cells, count, step, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK) * step
    tl.store(cells + at, tl.load(cells + at, at < count) * 2, at < count)
def program(x):
    y = x.{}()
    double[(1,)](y, y.numel(), 1, BLOCK=8)
    return y
x = torch.zeros(5, device='cuda')
assert program(x).tolist() == [2] * 5
torch.compile(program)(x + 1)
)",
                                          op));
    const Json result = tensift("triage own.py --target triton --import faulty_triton --json").json();
    EXPECT_EQ(result["verdict"], verdict) << result;
  }
}

TEST_F(TritonCommands, AScriptForCudaIsTriedOnBothAndGetsAReportForCuda) {
  writeFile(path("report.py"), "import torch\ntorch.compile(lambda t: t.cosh())(torch.ones(4, device='cuda'))\n");
  const Json bug = tensift("triage report.py --import faulty_triton --json").json();
  EXPECT_EQ(bug["targets"], Json({{"torch", "ok"}, {"triton", "mismatch"}}));
  EXPECT_EQ(bug["repro_fails"], true);
  const std::string report = readFile(bug["report"]);
  for (const char* words : {"seen without a GPU", "set_default_device(\"cuda\")", "tl_math.exp", "--target triton"})
    EXPECT_THAT(report, HasSubstr(words));
  EXPECT_EQ(tensift("retest --json").json().at(0)["status"], "still-there");
  EXPECT_EQ(tensift("retest --device cpu --import faulty_triton --json").json().at(0)["id"], bug["id"]);
}

}  // namespace
}  // namespace tensift
