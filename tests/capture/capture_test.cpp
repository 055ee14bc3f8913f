#include "capture/capture.h"

#include <fmt/format.h>

#include "tests/capture/scripts.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

using testing::Contains;

TEST(Capture, SeesEverySpellingOfCompile) {
  const std::string kModule = "class M(nn.Module):\n  def forward(self, t): return torch.cos(t)\n";
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long programs take several lines
  const std::vector<std::string> scripts{
      "torch.compile(lambda t: torch.cos(t))(x)",
      "torch.compile(dynamic=True, fullgraph=True)(lambda t: torch.cos(t))(t=x)",
      "@torch.compile\ndef f(t): return {'a': [torch.cos(t)], 'b': None}\nf(x)",
      "@torch.compile(dynamic=False)\ndef f(): return torch.cos(x)\nprint(f())",
      "torch.compiler.compile(lambda t: torch.cos(t))(x)",
      "torch.compile(lambda t: torch.cos(t), backend=None)(x)",
      "import os\nif len(x) > 9: os.environ['TORCH_COMPILE_DISABLE'] = '1'\ntorch.compile(lambda t: torch.cos(t))(x)",
      "from torch import compile as fast\nfast(lambda t: torch.cos(t))(x)",
      kModule + "fast = torch.compile(M())\nfast.eval()\nfast(x)",
      kModule + "m = M()\nm.compile()\nm(x)",
      kModule + "m = M()\nm.forward = torch.compile(m.forward)\nm(x)",
      "class M:\n  @torch.compile\n  def go(self, t): return torch.cos(t)\nM().go(x)",
      "torch._dynamo.optimize(faulty_backends.wrong_value)(lambda t: torch.cos(t))(x)",
      "inner = torch.compile(lambda t: torch.cos(t))\ntorch.compile(lambda t: inner(t) + 1)(x)",
      "f = torch.compile(lambda t: torch.cos(t) if len(t) > 4 else t + 1)\nfor n in range(9): f(torch.randn(n))",
      "try:\n  assert torch.equal(torch.compile(lambda t: torch.cos(t))(x), x.cos())\nexcept Exception: pass",
      "import os\nos.environ['TORCHINDUCTOR_FREEZING'] = '1'\nif torch._inductor.config.freezing:\n"
      "  torch.compile(lambda t: torch.cos(t))(x)",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& script : scripts) {
    const Capture found = capture(script);
    EXPECT_EQ(found.outcome.label(), "mismatch (value)") << script << "\n" << found.outcome.message;
    EXPECT_THAT(found.operators, Contains("cos")) << script;
  }
}

TEST(Capture, ANewInterpreterMayLoadInductorBeforeDynamo) {
  const std::string source =
      "import os\nos.environ['TORCHINDUCTOR_FREEZING'] = '0'\nimport torch._inductor.config\n"
      "torch.compile(lambda t: torch.cos(t))(torch.ones(3))";
  EXPECT_EQ(runScript(wrongCosines(), {source}).outcome.label(), "mismatch (value)");
}

TEST(Capture, TheSandboxLetsCudaNameItsThreads) {
  TargetSpec spec = scriptSpec("eager");
  spec.isSandboxed = canSandbox();
  SupervisedTarget target(spec);
  const std::string source =
      "import ctypes, os, torch\n"
      "if ctypes.CDLL(None).fopen(b'/proc/self/task/%d/comm' % os.getpid(), b'wb'):\n"
      "  torch.compile(lambda t: t + 1)(torch.ones(3))";
  EXPECT_EQ(runScript(target, {source}).outcome.verdict, Verdict::Ok);
}

TEST(Capture, EagerAndCompiledStartFromTheSameState) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long programs take several lines
  const std::vector<std::string> scripts{
      "calls = [0]\ndef f(t):\n  calls[0] += 1\n  return t * calls[0]\ng = torch.compile(f)\ng(x); g(x)\nassert calls "
      "== [2]",
      "m = torch.compile(nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3)))\nfor _ in range(3): m(x).sum().backward()",
      "torch.compile(lambda t: t + torch.compiler.is_compiling())(x)",
      "import os\nos.environ['TORCHINDUCTOR_CACHE_DIR'] = '/dev/null/cache'\ntorch.compile(lambda t: t + 1)(x)",
      "import random\ntorch.compile(lambda t: t.mul_(random.random()))(x)",
      "torch.compile(lambda t: (t.sum().item(), t.shape, 'done'))(x)",
      "import numpy as np\ntorch.compile(lambda a: np.tanh(a).sum(0))(x.numpy())",
      "torch.compile(lambda t: torch.cond(t.sum() > 0, lambda u: u.sin(), lambda u: u.exp(), (t,)))(x)",
      "torch.compile(torch.func.grad(lambda t: t.sin().sum()))(x)",
      "m = nn.Linear(3, 1)\no = torch.optim.SGD(m.parameters(), 0.1)\n@torch.compile\ndef step():\n"
      "  m(x).sum().backward()\n  o.step()\nstep(); step()",
      "assert not torch.equal(torch.compile(lambda t: t + 1)(x), x + 1) or print('the script is wrong, not PyTorch')",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& script : scripts) {
    const Capture found = capture(script);
    EXPECT_EQ(found.outcome.label(), "ok") << script << "\n" << found.outcome.message;
    if (!script.starts_with("assert")) EXPECT_THAT(found.notes, IsEmpty()) << script;
  }
}

TEST(Capture, WhatCannotBeComparedOrIsNotTheCompilersFaultIsNoBug) {
  for (const char* script : {"torch.vmap(torch.compile(lambda t: t.sin(), backend='eager'))(x)",
                             "torch.compile(lambda t: t.to('meta').sin())(x)", "torch.compile(lambda t: exit(3))(x)",
                             "torch.compile(lambda t: t + 1)(x)\nimport os\nos.abort()",
                             "torch._dynamo.mark_dynamic(x, 1)\ntorch.compile(lambda t: t @ torch.ones(3))(x)"}) {
    const Outcome outcome = capture(script).outcome;
    EXPECT_FALSE(outcome.isBug()) << script << "\n" << outcome.message;
  }
}

TEST(Capture, TellsEachKindOfFailure) {
  const std::vector<std::pair<std::string, std::string>> labelByBackend{
      {"wrong_dtype", "mismatch (dtype)"},       {"wrong_shape", "mismatch (shape)"},
      {"mutates_input", "mismatch (mutation)"},  {"wrong_strides", "mismatch (strides)"},
      {"wrong_gradient", "mismatch (gradient)"}, {"segfaults", "crash"}};
  for (const auto& [backend, label] : labelByBackend) {
    const std::string script = fmt::format(
        "y = torch.compile(lambda t: torch.cos(t), backend=faulty_backends.{})(x.requires_grad_({}))\n"
        "if y.requires_grad: (y * y).sum().backward()",
        backend, backend == "wrong_gradient" ? "True" : "False");
    EXPECT_EQ(capture(script).outcome.label(), label) << backend;
  }
  EXPECT_EQ(capture("torch.compile(lambda t: {'big': bool(torch.cos(t) > 1.005)})(torch.zeros(1))").outcome.message,
            "result['big']: eager has False, compiled True");
}

TEST(Capture, SeesBehindDropoutOnlyWithSharedRandomNumbers) {
  const std::string script = "torch.compile(lambda t: torch.cos(nn.functional.dropout(t)))(torch.randn(64))";
  const Capture blind = capture(script);
  EXPECT_EQ(blind.outcome.verdict, Verdict::Inconclusive);
  EXPECT_TRUE(blind.drawsRandomNumbers);
  EXPECT_EQ(capture("m = nn.Dropout().eval()\ntorch.compile(lambda t: torch.cos(m(t)))(x)").outcome.verdict,
            Verdict::Mismatch);
  EXPECT_EQ(capture("torch._inductor.config.fallback_random = True\n" + script).outcome.verdict, Verdict::Mismatch);
}

TEST(Capture, AGraphKeepsLayoutsSettingsAndCalls) {
  const Capture found = capture(
      "f = torch.compile(lambda a, b: torch.cos(a).sum() + b[0] if len(b) > 3 else a.cos().sum() + b[0], "
      "dynamic=False)\n"
      "grid = torch.randn(5, 4).t()\ntorch._dynamo.maybe_mark_dynamic(grid, 1)\n"
      "with torch.no_grad():\n  f(grid, torch.ones(2))\n  f(grid, grid[2])");
  ASSERT_GE(found.graphs.size(), 2);
  const std::string text = printGraph(found.graphs.front());
  for (const char* part :
       {"option dynamic=false", "with no_grad", "strides=[1,4] dynamic=[1]", "shares=", "offset=2"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  const Capture sequence = capture(
      "f = torch.compile(lambda t: (torch.cos if len(t) > 3 else torch.Tensor.cos)(t))\nf(x)\nf(torch.randn(7, 3))");
  EXPECT_EQ(sequence.graphs.at(1).callCount(), 2);
}

TEST(Capture, RealWeightsStayOutUnlessAskedFor) {
  const auto holdsWeight = [](const Graph& graph) { return printGraph(graph).find("0.71828") != std::string::npos; };
  const std::string start = "w = torch.full((3,), 0.71828)\nf = torch.compile(lambda t, u: torch.cos(t * u))\n";
  for (const char* call : {"f(x, nn.Parameter(w))", "p = nn.Parameter(w); f(x, p.detach())",
                           "state = {'fc.weight': w}; f(x, *state.values())",
                           "torch.compile(lambda t, state: torch.cos(t * state['a']))(x, {'a': w})",
                           "torch.compile(lambda t: torch.cos(t * w))(x)"}) {
    const Capture plain = capture(start + call);
    ASSERT_THAT(plain.graphs, Not(IsEmpty())) << call;
    EXPECT_TRUE(std::ranges::none_of(plain.graphs, holdsWeight)) << call;
    EXPECT_TRUE(std::ranges::any_of(capture(start + call, GraphsWanted::WithWeights).graphs, holdsWeight)) << call;
  }
  EXPECT_TRUE(std::ranges::any_of(capture(start + "f(x, w)").graphs, holdsWeight));
}

TEST(Capture, GoesOnPastSlipsAndSaysSo) {
  const Capture found = capture(
      "import no_such_package\nif not torch.cuda.is_available(): raise SystemExit('needs a GPU')\n"
      "def main():\n  f = lambda t, u: torch.cos(t)\n  f(x)\n  torch.compile(f)(x, x)\nmain()");
  EXPECT_EQ(found.outcome.verdict, Verdict::Mismatch);
  EXPECT_THAT(found.notes, Contains(HasSubstr("line 5, which raised ModuleNotFoundError")));
  EXPECT_THAT(found.notes, Contains(HasSubstr("line 9, which raised TypeError")));
}

TEST(Capture, AScriptThatCompilesNothingOrIsBrokenIsInvalid) {
  EXPECT_EQ(capture("f = torch.compile(torch.cos)").outcome.message, "the script calls no compiled function");
  EXPECT_EQ(capture("torch.compile(lambda t: t @ t)(x)").outcome.verdict, Verdict::Invalid);
  EXPECT_EQ(capture("import os\nos.abort()").outcome.verdict, Verdict::Invalid);
}

TEST(Capture, TheTimeLimitEndsAScript) {
  SupervisedTarget target(scriptSpec("faulty_backends:hangs", 6));
  EXPECT_EQ(runScript(target, {"while True: pass"}).outcome.verdict, Verdict::Inconclusive);
  EXPECT_EQ(runScript(target, {kImports + "torch.compile(lambda t: torch.cos(t))(x)"}).outcome.verdict,
            Verdict::Timeout);
}

}  // namespace
}  // namespace tensift
