#include <fmt/format.h>

#include "targets/supervised_target.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

// Eager's 0.5 // 0.1 is 4, and the floor of the rounded quotient is 5.
constexpr const char* kFloorDivision =
    "input a f32[1] values=[0.5]\ninput w f32[1] values=[0.1]\ny = floor_divide(a, w)\nreturn y";

TargetSpec specOf(const std::string& name) {
  TargetSpec spec = torchSpec();
  spec.name = name;
  return spec;
}

TEST(Export, RunsEachWayAndAtOtherSizes) {
  SupervisedTarget target(specOf("export"));
  for (const char* option : {"strict", "save", "decompose", "dynamic"}) {
    const Outcome outcome = target.run(graphOf(fmt::format(
        "option {}=true\ninput x f32[3,4] requires_grad\ny = softmax(x, 1)\nreturn y\nbackward\ncall\ninput x f32[5,6]",
        option)));
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << option << ": " << outcome.message;
  }
}

TEST(Export, IsMadeAgainForSizesThatItWouldNotCheck) {
  SupervisedTarget target(specOf("export"));
  for (const int size : {0, 1}) {
    const Outcome outcome = target.run(
        graphOf(fmt::format("option dynamic=true\noption decompose=true\ninput x f32[4,3]\ns = slice(x, 0, 0, 2)\n"
                            "y = flatten(s)\nreturn y\ncall\ninput x f32[{},3]",
                            size)));
    EXPECT_EQ(outcome.verdict, Verdict::Ok) << size << ": " << outcome.message;
  }
}

TEST(Export, GivesAFurtherCallItsOwnStrides) {
  // Eager has a kernel for these strides, and none for contiguous float8.
  const std::string strided = "input a f8e4m3[2,2,15] strides=[60,30,2]\n";
  const Outcome outcome =
      SupervisedTarget(specOf("export"))
          .run(graphOf("input c f8e4m3[]\n" + strided +
                       "input b f8e4m3[2,15,14]\ny = baddbmm(c, a, b)\nreturn y\ncall\n" + strided));
  EXPECT_EQ(outcome.verdict, Verdict::Ok) << outcome.message;
}

TEST(Export, AnOpenRefusalIsNoBug) {
  SupervisedTarget target(specOf("export"));
  for (const char* body :
       {"input x f32[3]\ny = rand_like(x)\nreturn y",
        "input x f32[1]\ninput m bool[1] values=[true]\ninput z f32[2]\ns = index(x, [m])\ny = fmod(z, s)\nreturn y",
        "option dynamic=true\ninput x f32[4]\ny = slice(x, 0, 0, 3)\nreturn y\ncall\ninput x f32[2]"}) {
    const Outcome outcome = target.run(graphOf(body));
    EXPECT_EQ(outcome.verdict, Verdict::Unsupported) << outcome.message;
  }
}

TEST(Aoti, ShowsABugOfInductorThatExportAloneHasNot) {
  SupervisedTarget target(specOf("aoti"));
  EXPECT_EQ(target.run(graphOf(kFloorDivision), {"export"}).verdict, Verdict::Ok);
  EXPECT_EQ(target.run(graphOf(kFloorDivision)).label(), "mismatch (value)");
}

TEST(OnnxRuntime, MayApproximateSmallNumbersAndNoOthers) {
  SupervisedTarget target(specOf("onnx"));
  const std::string small = "input x f32[3] values=[-10.525, -14.883755, -17.0]\ns = sigmoid(x)\nt = silu(x)\n";
  EXPECT_EQ(target.run(graphOf(small + "return s, t")).verdict, Verdict::Ok);
  const Outcome magnified =
      target.run(graphOf("input x f32[2] values=[-10.062879, -9.0]\ns = silu(x)\nr = reciprocal(s)\nreturn r"));
  EXPECT_FALSE(magnified.isBug()) << magnified.message;
  EXPECT_EQ(target.run(graphOf(kFloorDivision)).label(), "mismatch (value)");
}

TEST(OnnxRuntime, ALimitThatTheExporterStatesIsNoBug) {
  const Outcome outcome = SupervisedTarget(specOf("onnx"))
                              .run(graphOf("input x f32[2,2]\ny = scaled_dot_product_attention(x, x, x)\nreturn y"));
  EXPECT_EQ(outcome.verdict, Verdict::Unsupported) << outcome.message;
}

class Onnx : public InFolder {};

TEST_F(Onnx, AScriptThatExportsIsTriagedToItsLineAndStage) {
  writeFile(path("deploy.py"),
            "import torch\nclass M(torch.nn.Module):\n  def forward(self, a, w):\n    return (a // w) + 1\n"
            "torch.onnx.export(M().eval(), (torch.tensor([0.5, 6.0]), torch.tensor([0.1, 0.2])), dynamo=True)\n");
  const Json bug = tensift("triage deploy.py --json").json();
  EXPECT_EQ(bug["target"], "onnx");
  EXPECT_EQ(bug["first_stage"], "translation");
  EXPECT_EQ(bug["source"], Json::array({path("deploy.py").string() + ":4"}));
  EXPECT_EQ(bug["repro_fails"], true);
}

TEST_F(Onnx, IsInstalledForAScriptThatImportsTheExporterByName) {
  writeFile(
      path("deploy.py"),
      "import torch\nfrom torch.onnx import export\nexport(torch.nn.ReLU().eval(), (torch.ones(2),), dynamo=True)\n");
  EXPECT_EQ(tensift("triage deploy.py --json").json()["verdict"], "ok");
}

TEST_F(Onnx, APackageThatDoesNotFitIsAFaultOfTheSetUp) {
  writeFile(path("old/onnxruntime.py"), "");
  writeFile(path("neg.graph"), "tensift-graph 1\ninput x f32[2]\ny = neg(x)\nreturn y\n");
  const Finished run = shell("PYTHONPATH=$PWD/old tensift run neg.graph --target onnx");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("does not fit this PyTorch"));
}

}  // namespace
}  // namespace tensift
