// Scripts on which `ok` would claim too much, or a bug would be a false alarm.
#include "tests/capture/scripts.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

struct Case {
  const char* name;
  const char* label;
  const char* message;
  std::string script;
};

void check(SupervisedTarget& target, const std::vector<Case>& cases) {
  for (const Case& one : cases) {
    const Outcome outcome = runScript(target, {kImports + one.script + "\n"}).outcome;
    EXPECT_EQ(outcome.label(), one.label) << one.name << ": " << outcome.message;
    EXPECT_THAT(outcome.message, HasSubstr(one.message)) << one.name;
  }
}

TEST(Verdicts, OnPythonNumbersGoByTheirOwnSizeAndNoise) {
  check(wrongCosines(), {
                            {"SmallLoss", "mismatch (value)", "result: eager has", R"(
torch.compile(lambda t: (torch.cos(t).abs().mean() * 1e-6).item(), backend=faulty_backends.half_too_large)(x))"},
                            {"BesideAHalf", "mismatch (value)", "result[1]: eager has", R"(
def f(t, half):
    other = half * 2
    torch._dynamo.graph_break()
    loss = torch.cos(t).abs().mean()
    torch._dynamo.graph_break()
    return other, loss.item()
torch.compile(f, backend=faulty_backends.twentieth_too_large)(x, x.bfloat16()))"},
                            {"Printed", "mismatch (value)", "result: eager has 'loss 0.000", R"(
f = lambda t: f"loss {(torch.cos(t).abs().mean() / 1000).item():.6f}"
torch.compile(f, backend=faulty_backends.half_too_large)(x))"},
                            {"OutOfHalves", "ok", "but for rounding", R"(
f = lambda t: torch.cos(t * 9.7).abs().prod().item()
torch.compile(f, backend=faulty_backends.keeps_halves_wide)(x.bfloat16()))"},
                            {"Cancelled", "ok", "but for rounding", R"(
def f(t):
    first = torch.cos(t)
    torch._dynamo.graph_break()
    return (first - t.cos()).abs().max().item()
torch.compile(f, backend=faulty_backends.rounds_otherwise)(x))"},
                        });
}

TEST(Verdicts, OnHalvesGoByTheWholeErrorWhereNoGraphHoldsTheFunction) {
  const std::string function = R"(
def f(t):
    parts = [t * 1.3]
    torch._foreach_add_(parts, 0.1)
    return torch.cos(parts[0])
half = torch.randn(16, 16).bfloat16()
)";
  check(wrongCosines(), {
                            {"Biased", "mismatch (value)", "result: ",
                             function + "torch.compile(f, backend=faulty_backends.twentieth_too_large)(half)"},
                            {"Wide", "ok", "but for rounding",
                             function + "torch.compile(f, backend=faulty_backends.keeps_halves_wide)(half)"},
                        });
}

TEST(Verdicts, BlameNoBranchThatRoundingDecides) {
  const auto branchingAt = [](const std::string& bound) {
    return "def f(t):\n    y = torch.cos(t)\n    return y * 2 if y.sum() > " + bound + " else y\n" +
           "edge = torch.cos(x).sum()\ntorch.compile(f)(x)";
  };
  check(wrongCosines(), {{"AtTheEdge", "inconclusive", "branches on a value that rounding", branchingAt("edge")},
                         {"FarFromIt", "mismatch (value)", "result", branchingAt("edge - 100")}});
}

TEST(Verdicts, AreNotOkWhereNothingWasCompiled) {
  check(wrongCosines(),
        {
            {"SuppressedError", "unsupported", "suppress_errors hides ValueError: cannot lower this", R"(
torch._dynamo.config.suppress_errors = True
torch.compile(lambda t: t + 1)(x)
torch.compile(lambda t: t * 2, backend=faulty_backends.cannot_compile)(x))"},
            {"NoErrorToSuppress", "ok", "1 call", R"(
torch._dynamo.config.suppress_errors = True
torch.compile(lambda t: (print(t), t + 1)[1])(x))"},
            {"Stance", "unsupported", "nothing was compiled", R"(
torch.compiler.set_stance("force_eager")
torch.compile(lambda t: torch.cos(t))(x))"},
            {"SparseInput", "unsupported", "Dynamo left every call to eager",
             "torch.compile(lambda s: s @ x.t())(x.to_sparse())"},
            {"StanceForAReference", "ok", "agree in 1 call", R"(
f = torch.compile(lambda t: t + 1)
with torch.compiler.set_stance("force_eager"): f(x)
f(x))"},
        });
}

const std::string kPytest = "\nraise SystemExit(pytest.main([__file__]))";

TEST(Verdicts, CoverEveryTestOrNameOneThatDidNotRun) {
  const std::string plain = "import pytest\ndef test_plain(): torch.compile(lambda t: t + 1)(x)\n";
  check(wrongCosines(), {
                            {"Parametrized", "mismatch (value)", "6 of 6", plain + R"(
@pytest.fixture
def data(): return x
class TestMore:
    @pytest.mark.parametrize("op", [torch.sin, torch.cos])
    def test_op(self, op, data): torch.compile(lambda t: op(t))(data))" + kPytest},
                            {"AllRun", "ok", "agree in 1 call", plain + kPytest},
                            {"Skipped", "inconclusive", "test_b, which is skipped",
                             plain + "@pytest.mark.skip\ndef test_b(): pass" + kPytest},
                            {"NoFixture", "inconclusive", "test_b, which fails before",
                             plain + "def test_b(missing): pass" + kPytest},
                            {"SkippedByUnittest", "inconclusive", "Tests.test_b, which is skipped", R"(
import unittest
class Tests(unittest.TestCase):
    def test_a(self): torch.compile(lambda t: t + 1)(x)
    @unittest.skip("no GPU")
    def test_b(self): pass
unittest.main())"},
                        });
}

TEST(Verdicts, TakeNoErrorThatATestExpectsForABug) {
  const std::string start =
      "import pytest, unittest\nf = torch.compile(lambda t: t + 1, backend=faulty_backends.cannot_compile)\n";
  const char* expected = "whose error the script expects: ValueError";
  check(wrongCosines(),
        {
            {"InABlock", "inconclusive", expected,
             start + "def call(): f(x)\nwith pytest.raises(Exception):\n    call()"},
            {"InACall", "inconclusive", expected, start + "unittest.TestCase().assertRaises(Exception, f, x)"},
            {"AfterTheBlock", "crash", "cannot lower", start + "with pytest.raises(KeyError): {}[0]\nf(x)"},
            {"OnlyPrinted", "crash", "cannot lower", start + "try: f(x)\nexcept Exception as error: print(error)"},
        });
}

TEST(Verdicts, LookIntoTheDTensorsOfOneProcess) {
  TargetSpec spec = scriptSpec("faulty_backends:wrong_value");
  spec.isSandboxed = canSandbox();
  SupervisedTarget target(spec);
  const std::string start = R"(
import torch.distributed as dist
from torch.distributed.tensor import DTensor, Shard, distribute_tensor, init_device_mesh
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
mesh = init_device_mesh("cpu", (1,))
sharded = distribute_tensor(x, mesh, [Shard(0)])
)";
  check(target, {
                    {"Gathered", "ok", "1 call", start + R"(
total = torch.compile(lambda t: t.relu().sum(0).full_tensor(), backend="aot_eager")(sharded)
if not torch.allclose(total, x.relu().sum(0)): torch.compile(lambda t: torch.cos(t))(x))"},
                    {"Wrong", "mismatch (value)", "result._local_tensor: 6 of 6",
                     start + "torch.compile(lambda t: torch.cos(t))(sharded)"},
                    {"UnusedOutput", "crash", "tensor subclass", start + R"(
f = torch.compile(lambda t: (t * 2, t.sigmoid()), backend="aot_eager")
f(DTensor.from_local(x.requires_grad_(), mesh, [Shard(0)]))[0].to_local().sum().backward())"},
                });
}

std::string moduleWith(const std::string& forward) {
  return "from torch.compiler import is_exporting\nclass M(nn.Module):\n    def __init__(self):\n"
         "        super().__init__()\n        self.calls = 0\n        self.register_buffer('cache', torch.zeros(2, "
         "3))\n"
         "    def forward" +
         forward + "\nm = M().eval()\n";
}

TEST(Verdicts, OnAnExportGoByItsResultAndLeaveTheModuleAsItWas) {
  const std::string exporting = "exported = torch.export.export(m, (x,))\n";
  const std::string untouched = "if m.cache.any() or x.max() > 50: torch.compile(lambda t: torch.cos(t))(x)\n";
  const std::string writes =
      moduleWith("(self, t):\n        self.cache.add_(t)\n        return t.add_(100) + self.cache");
  check(wrongCosines(),
        {
            {"WrongNumber", "mismatch (value)", "result[1]: eager has 3, compiled 7",
             moduleWith("(self, t): return t + 1, 7 if is_exporting() else 3") + exporting},
            {"LostWrite", "mismatch (mutation)", "self.cache",
             moduleWith("(self, t):\n        self.cache.add_(0 if is_exporting() else t)\n        return t + 1") +
                 exporting},
            {"PythonEffects", "ok", "1 call",
             moduleWith("(self, t, kept):\n        self.calls += 1\n        self.cache = self.cache + t\n        "
                        "return t + 1, kept, None") +
                 "torch.export.export(m, (x, {'k': x + 1}))"},
            {"Cache", "ok", "2 calls",
             writes + exporting + untouched + "torch._inductor.aoti_compile_and_package(exported)\n" + untouched},
        });
}

TEST(Verdicts, OnAnOnnxModelFollowItsOwnArgumentsAndResults) {
  TargetSpec spec = scriptSpec("inductor");
  spec.name = "onnx";
  SupervisedTarget target(spec);
  const auto exporting = [](const std::string& arguments) {
    return "torch.onnx.export(m, " + arguments + ", dynamo=True)";
  };
  check(target,
        {
            {"Constants", "ok", "1 call",
             moduleWith("(self, t, scale, nothing, bias): return t * scale + bias, None, t - 1") +
                 exporting("(x, 2.0, None, x + 10)")},
            {"Complex", "ok", "1 call", moduleWith("(self, t): return {'z': torch.fft.rfft(t)}") + exporting("(x,)")},
            {"LastDict", "ok", "1 call",
             moduleWith("(self, t, a=None, b=None): return t + a - b") + exporting("(x, {'b': x * 2, 'a': x * 5})")},
            {"GrossBehindFaint", "mismatch (value)", "result[1]",
             moduleWith("(self, t): return t * (2e-7 if is_exporting() else 1e-7), t + is_exporting()") +
                 exporting("(x,)")},
            {"MissingPackage", "inconclusive", "is missing or does not fit",
             "import sys\nsys.modules['onnxruntime'] = None\n" + moduleWith("(self, t): return t + 1") +
                 exporting("(x,)")},
        });
}

}  // namespace
}  // namespace tensift
