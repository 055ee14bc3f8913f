#include <fmt/format.h>

#include <set>

#include "tests/capture/scripts.h"
#include "triage/repro_check.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

struct Example {
  const char* name;
  const char* label;
  const char* message;
  const char* script;
};

// The cosine of zero comes out as 1.01.
const std::string kZero = "zero = torch.zeros(1)\ndef is_high(t): return torch.cos(t).item() > 1.005\n";

const std::vector<Example> kBugs{
    {"InsideAnObject", "mismatch (value)", "result.inner[0]: 6 of 6", R"(
class Box:
    __slots__ = ("inner",)
    def __init__(self, t): self.inner = [t]
torch.compile(lambda t: Box(torch.cos(t)))(x))"},
    {"StoredOnTheModule", "mismatch (value)", "self.last: 6 of 6", R"(
class M(nn.Module):
    def forward(self, t):
        self.last = torch.cos(t)
torch.compile(M())(x))"},
    {"ReturnedByAGenerator", "mismatch (value)", "what result returns at its end", R"(
def stream(value):
    yield 0
    return value
torch.compile(lambda t: torch.compiler.disable(stream)(torch.cos(t)))(x))"},
    {"OrderOfAnOrderedDict", "mismatch (mutation)", "with the keys ['b', 'a']", R"(
import collections
def f(t, recent):
    if not is_high(t): recent.move_to_end("a")
torch.compile(f)(zero, collections.OrderedDict(a=1, b=2)))"},
    {"InAGlobal", "mismatch (value)", "kept: 6 of 6", R"(
@torch.compile(dynamic=False)
def f(t):
    global kept
    kept = torch.cos(t)
f(x))"},
    {"AppendInAClosure", "mismatch (mutation)",
     "log afterwards: eager has a list of length 1, compiled a list of length 0",
     R"(
def build():
    log = []
    def f(t):
        if not is_high(t): log.append("low")
    return f
torch.compile(build())(zero))"},
    {"OnAClass", "mismatch (mutation)", "Stats.high afterwards: eager has 0, compiled 1", R"(
class Stats:
    high = 0
class M(nn.Module):
    def forward(self, t): Stats.high += int(is_high(t))
m = M()
m.compile()
m(zero))"},
    {"IdentityOfAList", "mismatch (value)", "the same object as arguments[1]", R"(
torch.compile(lambda t, items: list(items) if is_high(t) else items)(zero, [1]))"},
    {"PlaceOfAnIterator", "mismatch (mutation)", "numbers", R"(
numbers = iter([1, 2, 3])
def f(t):
    if is_high(t): next(numbers)
torch.compile(f)(zero))"},
    {"BeforeAnError", "mismatch (mutation)", "seen['high'] afterwards", R"(
seen = {"high": False}
def f(t):
    seen["high"] = is_high(t)
    raise ValueError
try: torch.compile(f)(zero)
except ValueError: pass)"},
    {"LateCallOfALargeFunction", "mismatch (value)", "result: 360000 of 360000", R"(
f = torch.compile(lambda t, step: torch.cos(t) if step == 3 else t + 1)
for step in range(4): f(torch.randn(600, 600), step))"},
    {"LateCallWithTheSameArguments", "mismatch (value)", "result: 6 of 6", R"(
late = False
f = torch.compile(lambda t: torch.cos(t) if late else t + 1)
for step in range(25):
    late = step == 24
    f(x))"},
    {"BehindAGraphBreak", "mismatch (value)", "result: 6 of 6", R"(
def f(t):
    t = t * t.abs().max().item()
    torch._dynamo.graph_break()
    return torch.cos(t)
torch.compile(f)(x))"},
    {"BesideAHigherOrderOperator", "mismatch (value)", "result: 6 of 6", R"(
torch.compile(lambda t: torch.cos(torch.cond(t.sum() > 0, lambda u: u + 1, lambda u: u - 1, (t,))))(x))"},
    {"GradientOfStoredOutput", "mismatch (gradient)", "the gradient of self.w", R"(
class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(x)
    def forward(self): self.loss = torch.cos(self.w).sum()
m = M()
torch.compile(m, backend=faulty_backends.wrong_gradient)()
m.loss.backward())"},
    {"DoubleBackward", "mismatch (gradient)", "in a double backward", R"(
x.requires_grad_()
y = torch.compile(lambda t: torch.cos(t), backend=faulty_backends.wrong_second_derivative)(x)
torch.autograd.grad(y.sum(), x, create_graph=True)[0].sum().backward())"},
    {"PythonInTheBackwardPass", "mismatch (gradient)", "seen after the backward pass", R"(
seen = []
class Noted(torch.autograd.Function):
    forward = staticmethod(lambda ctx, t: t.clone())
    @staticmethod
    def backward(ctx, g):
        if g > 1.5: seen.append("large")
        return g.clamp(max=1)
@torch._dynamo.disable
def note(t): return Noted.apply(t)
def f(t): return -torch.cos(note(t))
torch.compile(f, backend=faulty_backends.wrong_gradient)((zero + torch.pi / 2).requires_grad_()).sum().backward())"},
    {"BufferThatIsNeverWritten", "mismatch (value)", "result: 6 of 6", R"(
f = torch.compile(lambda t: torch.cos(t) * 0, backend=faulty_backends.forgets_to_write)
f(x))"},
    {"InATestThatPytestRuns", "mismatch (value)", "result: 6 of 6", R"(
import pytest
@pytest.mark.parametrize("data", [x])
def test_cosine(data): torch.compile(lambda t: torch.cos(t))(data)
pytest.main([__file__]))"},
    {"OwnAssertion", "mismatch (value)", "the script's own check fails", R"(
import os
def f(t):
    os.environ["HIGH"] = str(is_high(t))
torch.compile(f)(zero)
assert os.environ["HIGH"] == "False")"},
    {"OwnAssertionBesideRounding", "mismatch (value)", "the script's own check fails", R"(
import os, sys
def f(t):
    os.environ["HIGH"] = str(is_high(t))
torch.compile(lambda t: torch.cos(t), backend=faulty_backends.rounds_otherwise)(x)
torch.compile(f)(zero)
if os.environ["HIGH"] == "True": sys.exit(1))"},
    {"ErrorOfPyTorchAfterTheCall", "crash", "must match the size", R"(
import os
def f(t):
    os.environ["HIGH"] = str(is_high(t))
torch.compile(f)(zero)
torch.ones(4) + torch.ones(len(os.environ["HIGH"]) - 1))"},
    {"OwnDeath", "crash", "SIGABRT", R"(
import os
def f(t):
    os.environ["HIGH"] = str(is_high(t))
torch.compile(f)(zero)
if os.environ["HIGH"] == "True": os.abort())"},
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Example& one, std::ostream* stream) { *stream << one.name; }

class Bugs : public testing::TestWithParam<Example> {};

TEST_P(Bugs, AreFoundAndGetAReproThatFailsUntilTheyAreMended) {
  const Example& bug = GetParam();
  const Script script{kImports + kZero + bug.script + "\n"};
  const Outcome outcome = runScript(wrongCosines(), script).outcome;
  ASSERT_EQ(outcome.label(), bug.label) << outcome.message;
  EXPECT_THAT(outcome.message, HasSubstr(bug.message));
  const Repro repro = chooseRepro(wrongCosines(), {.target = wrongCosines().spec(),
                                                   .environment = wrongCosines().environment(),
                                                   .program = script,
                                                   .outcome = outcome});
  ASSERT_EQ(repro.fails, true) << repro.source;
  const PythonProgram mended{"import os\nos.environ['BACKENDS_MENDED'] = '1'\n" + repro.source, {}};
  const ReproRun run = runRepro(wrongCosines(), mended, ReproSetting::Warm);
  EXPECT_EQ(run.status, 0) << repro.source << run.output;
}

INSTANTIATE_TEST_SUITE_P(Scripts, Bugs, testing::ValuesIn(kBugs), [](const auto& info) { return info.param.name; });

TEST(Scripts, AGradientThatMissesItsHookIsNotBlamedOnEager) {
  // The backend doubles the gradient, which undoes the hook.
  const Outcome outcome = capture(R"(
def f(t):
    hidden = t * 3
    hidden.register_hook(lambda gradient: gradient / 2)
    return torch.cos(hidden)
torch.compile(f, backend=faulty_backends.wrong_gradient)(x.requires_grad_()).sum().backward())")
                              .outcome;
  ASSERT_EQ(outcome.label(), "mismatch (gradient)") << outcome.message;
  EXPECT_FALSE(outcome.mismatch->eagerAtFault) << outcome.message;
}

const std::vector<Example> kHarmless{
    {"TrainingLoop", "ok", "agree in 60 calls and the gradients of 30", R"(
m = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.GELU(), nn.Linear(8, 1))
fast, optimizer = torch.compile(m, backend="aot_eager"), torch.optim.Adam(m.parameters())
step = torch.compile(optimizer.step, backend="aot_eager")
for _ in range(30):
    optimizer.zero_grad()
    fast(torch.randn(4, 3)).square().mean().backward()
    step())"},
    {"LogOfTimesAndLosses", "ok", "but for rounding", R"(
import time
log = []
def f(t):
    start = time.perf_counter()
    loss = torch.cos(t).sum().item()
    log.append((f"loss {loss:.9f}", loss, time.perf_counter() - start))
torch.compile(f, backend=faulty_backends.rounds_otherwise)(x))"},
    {"GradientThroughScan", "ok", "the gradients of 1", R"(
from torch._higher_order_ops.scan import scan
w = torch.rand(3, requires_grad=True)
def f(t): return scan(lambda c, u: (c * w + u, c * w - u), torch.ones(3), t)[1]
torch.compile(f, backend="aot_eager")(x.requires_grad_()).square().sum().backward())"},
    {"NestedConditions", "ok", "1 call", R"(
inner = lambda u: torch.cond(u.max() > 0, lambda v: v + 1, lambda v: v - 1, (u,))
torch.compile(lambda t: torch.cond(t.sum() > 0, inner, inner, (t,)))(x))"},
    {"GradientThroughAWrittenInput", "ok", "the gradients of 1", R"(
h = x.requires_grad_() * 2
torch.compile(lambda t: t[0].mul_(3).sum(), backend="aot_eager")(h)
h.square().sum().backward())"},
    {"SubclassAndNestedTensor", "ok", "2 calls", R"(
class Tagged(torch.Tensor): pass
f = torch.compile(lambda t: t + 1)
f(x.as_subclass(Tagged))
f(torch.nested.nested_tensor([x[0], x[1, 1:]], layout=torch.jagged)))"},
    {"StateOfManyKinds", "ok", "3 calls", R"(
import collections, io, random
import numpy as np
class Box:
    __slots__ = ("count",)
    total = 0
box, seen, recent, text, dice, array, steps = Box(), set(), collections.deque(maxlen=2), io.StringIO(), random.Random(1), np.zeros(2), 0
box.count = 0
def build():
    calls = 0
    def f(t):
        global steps
        nonlocal calls
        steps, calls, box.count, Box.total = steps + 1, calls + 1, box.count + 1, Box.total + 1
        seen.add(calls), recent.append(calls), text.write("a"), np.add(array, 1, out=array)
        return t.add_(dice.random() + random.random()) * (steps + calls + box.count + Box.total) + torch.rand(1)
    return f
f = torch.compile(build(), backend="eager")
f(x), f(x), f(x)
assert (steps, box.count, Box.total, len(seen), text.getvalue(), array[0]) == (3, 3, 3, 3, "aaa", 3))"},
    {"Threads", "ok", "4 calls", R"(
from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(2).map(torch.compile(lambda t: t + 1), [x] * 4)))"},
    {"OwnAssertionOfEqualBits", "ok", "so it does in eager with that much rounding", R"(
assert torch.equal(torch.compile(lambda t: torch.cos(t), backend=faulty_backends.rounds_otherwise)(x), x.cos()))"},
    {"AsItsAuthorRanIt", "ok", "1 call", R"(
import os
if torch.get_num_threads() == len(os.sched_getaffinity(0)) or "OMP_NUM_THREADS" in os.environ:
    if torch._inductor.config.fx_graph_cache and torch._functorch.config.enable_autograd_cache:
        torch.compile(lambda t: t + 1)(x))"},
    {"OwnSeedsWithSharedRandomNumbers", "ok", "agree in 1 call, but for rounding", R"(
torch._inductor.config.fallback_random = True
f = lambda t: torch.cos(nn.functional.dropout(t)) * 1000
torch.manual_seed(7)
want = f(x)
torch.manual_seed(7)
got = torch.compile(f, backend=faulty_backends.rounds_otherwise)(x)
if (got - want).abs().max() > 1: torch.compile(lambda t: torch.cos(t))(x))"},
    {"GradientThroughAWrapperSubclass", "inconclusive", "the gradient that passes through result", R"(
nested = torch.nested.nested_tensor([x[0], x[1, 1:]], layout=torch.jagged, requires_grad=True)
torch.compile(lambda t: t * 2, backend="aot_eager")(nested).values().sum().backward())"},
    {"NotesOfTheCompilerOnATensor", "ok", "1 call", R"(
def f(t, fresh): t.data = fresh
torch.compile(f, backend="aot_eager")(x, x + 1))"},
    {"LazyModule", "ok", "2 calls", R"(
f = torch.compile(nn.LazyLinear(2))
f(x); f(x))"},
    {"RoundingThatGrowsBehindAnOperatorThatNoGraphHolds", "inconclusive", "eager's own moves as far", R"(
def f(t):
    parts = [torch.cos(t)]
    torch._dynamo.graph_break()
    torch._foreach_sub_(parts, [t.cos()])
    return parts[0] * 1e7
torch.compile(f, backend=faulty_backends.rounds_otherwise)(x))"},
    {"SwitchedOff", "unsupported", "switched off", R"(
torch._dynamo.config.disable = True
torch.compile(lambda t: torch.cos(t))(x))"},
    {"Export", "ok", "2 calls", R"(
torch.compile(lambda t: t + 1)(x)
torch.export.export(nn.ReLU(), (x,)))"},
    {"OlderOnnx", "unsupported", "which tensift cannot check",
     "torch.onnx.export(nn.ReLU(), (x,), 'model.onnx', dynamo=False)"},
    {"TensorThatCannotBeRead", "inconclusive", "not compared: result, a kind of tensor", R"(
torch.compile(lambda t: t.view(torch.bits16))(x))"},
};

TEST(Scripts, ThatAreHarmlessAreToldWhatWasChecked) {
  for (const Example& harmless : kHarmless) {
    const Outcome outcome = capture(harmless.script).outcome;
    EXPECT_EQ(outcome.label(), harmless.label) << harmless.name << ": " << outcome.message;
    EXPECT_THAT(outcome.message, HasSubstr(harmless.message)) << harmless.name;
  }
}

TEST(Scripts, ThatHaveStartedCudaGetTheSameVerdictOrNone) {
  const std::string withCuda = kZero + "torch.cuda.is_initialized = lambda: True\n";
  const std::set<std::string> irreversible{"ReturnedByAGenerator", "PlaceOfAnIterator", "GradientThroughAWrittenInput",
                                           "LazyModule"};
  for (const auto* cases : {&kBugs, &kHarmless}) {
    for (const Example& one : *cases) {
      const Outcome outcome = capture(withCuda + one.script + "\n").outcome;
      EXPECT_EQ(outcome.label(), irreversible.contains(one.name) ? "inconclusive" : one.label)
          << one.name << ": " << outcome.message;
    }
  }
}

TEST(Scripts, ThatOutlastTheirTimeAreInconclusiveButForNewCalls) {
  SupervisedTarget target(scriptSpec("faulty_backends:wrong_value", 20));
  const std::string start = kImports +
                            "import time\nbegun = time.monotonic()\n"
                            "f = torch.compile(lambda t, wrong: torch.cos(t) if wrong else t + 1)\n"
                            "f(x, False); f(x, False)\ntime.sleep(max(0, begun + 7 - time.monotonic()))\n";
  const Outcome repeated = runScript(target, {start + "f(x, False)"}).outcome;
  EXPECT_EQ(repeated.verdict, Verdict::Inconclusive);
  EXPECT_THAT(repeated.message, HasSubstr("not compared: calls of <lambda> from the script's call 3 on"));
  EXPECT_EQ(runScript(target, {start + "f(x, False); f(x, True)"}).outcome.verdict, Verdict::Mismatch);
}

TEST(Scripts, AreFollowedIntoTheirChildProcesses) {
  TargetSpec spec = scriptSpec("faulty_backends:wrong_value");
  spec.isSandboxed = canSandbox();
  SupervisedTarget target(spec);
  const auto labelOf = [&](const std::string& backend, const std::string& start) {
    const std::string source = fmt::format(
        "{}import multiprocessing, subprocess, sys\n"
        "def work(_=0): torch.compile(lambda t: torch.cos(t), backend=faulty_backends.{})(x)\n"
        "if 'child' in sys.argv: work()\nelif __name__ == '__main__': {}\n",
        kImports, backend, start);
    return runScript(target, {source}).outcome.label();
  };
  for (const char* start : {"multiprocessing.get_context('fork').Pool(1).map(work, [0])",
                            "multiprocessing.get_context('spawn').Pool(1).map(work, [0])"}) {
    EXPECT_EQ(labelOf("wrong_value", start), "mismatch (value)") << start;
  }
  EXPECT_EQ(labelOf("segfaults", "subprocess.run([sys.executable, __file__, 'child'])"), "crash");
  EXPECT_EQ(labelOf("rounds_otherwise", "multiprocessing.get_context('fork').Process(target=work).start()"), "ok");
}

}  // namespace
}  // namespace tensift
