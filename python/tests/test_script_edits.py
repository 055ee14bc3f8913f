import ast
import contextlib
import io
import textwrap
from types import SimpleNamespace

import pytest

from tensift.reduce.edits import apply, count, passes, tidy

PASSES = passes()


def reduce(source, still_fails):
    """The smallest script found, and every distinct candidate that was tried on the way."""
    source, tried, previous = tidy(source), [], None
    assert still_fails(source)
    while source != previous:
        previous = source
        for name in PASSES:
            chunk = count(source, name)
            while chunk > 0:
                chunk, first = (chunk + 1) // 2, 0
                while first < count(source, name):
                    candidate = apply(source, name, first, min(first + chunk, count(source, name)))
                    is_new = candidate is not None and candidate not in tried
                    if is_new:
                        tried.append(candidate)
                    if is_new and still_fails(candidate):
                        source = candidate
                    else:
                        first += chunk
                if chunk == 1:
                    break
    return source, tried


def roll_is_compiled(source):
    """Runs a script on a stand-in for torch whose compiler gets `roll` wrong on more than two elements."""
    state = SimpleNamespace(depth=0, failed=False)

    class Tensor:
        def __init__(self, length):
            self.length = length + 0

        def same(self, *arguments, **keywords):
            return self

        def roll(self, shift):
            state.failed |= state.depth > 0 and self.length > 2
            return self

        sin = cos = relu = sum = item = __add__ = __mul__ = __sub__ = same

    class Module:
        def __call__(self, *arguments, **keywords):
            return self.forward(*arguments, **keywords)

        def eval(self):
            return self

    def compiler(function=None, **options):
        def compiled(*arguments, **keywords):
            state.depth += 1
            try:
                return function(*arguments, **keywords)
            finally:
                state.depth -= 1

        return compiled if function else compiler

    torch = SimpleNamespace(
        compile=compiler,
        randn=lambda length, dtype=None: Tensor(length),
        nn=SimpleNamespace(Module=Module, Linear=lambda rows, columns, bias=True: Tensor.same),
        manual_seed=lambda seed: None,
        no_grad=contextlib.nullcontext,
        allclose=lambda left, right, atol=0: True,
        float32="float32",
    )
    builtins = {**__builtins__, "__import__": lambda name, *rest: torch}
    with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
        exec(source, {"__name__": "__main__", "__builtins__": builtins})
    return state.failed


def candidates(source, name):
    source = textwrap.dedent(source)
    every = (apply(source, name, index, index + 1) for index in range(count(source, name)))
    return [candidate for candidate in every if candidate is not None]


REPORT = '''
"""Wrong results under torch.compile."""
import os, sys
import torch
from torch import nn

SIZE = 64  # any will do
torch.manual_seed(1234)

class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = nn.Linear(width, width, bias=False)
        self.second = nn.Linear(width, 10)

    def finish(self, t):
        return self.second(t).sum()

    def forward(self, x, mask):
        hidden = self.first(x).relu()
        hidden = hidden * mask
        moved = hidden.roll(7) + x.cos()
        return self.finish(moved)

def main():
    net = Net(SIZE).eval()
    x, mask = torch.randn(SIZE, dtype=torch.float32), torch.randn(SIZE)
    with torch.no_grad():
        want = net(x, mask)
        for backend in ["eager", "aot_eager", "inductor"]:
            try:
                got = torch.compile(net, backend=backend)(x, mask)
                print(backend, (got - want).sum().item())
                assert torch.allclose(got, want, atol=1e-4)
            except RuntimeError as error:
                print(f"{backend} failed: {error}")

if __name__ == "__main__":
    main()
'''

REDUCED_REPORT = """\
import torch
from torch import nn

torch.manual_seed(1234)


class Net(nn.Module):
    def forward(self, x):
        return x.roll(1)


net = Net()
x = torch.randn(4)
torch.compile(net)(x)
"""


def test_report_ends_minimal_in_few_runs():
    reduced, tried = reduce(REPORT, roll_is_compiled)
    assert reduced == REDUCED_REPORT
    assert len(tried) <= 50
    assert all(tidy(each) == each and "torch.manual_seed(1234)" in each and "compile" in each for each in tried)


def script_with(inside="", outside="", value="x"):
    body = textwrap.indent(f"{inside}\nreturn {value}", "    ")
    return f"import torch\ndef f(x):\n{body}\n{outside}\nprint(torch.compile(f)(torch.randn(3)))\n"


def steps(length, line):
    return "\n".join(line(index, "roll(1)" if index == length // 3 else "sin()") for index in range(length))


PADDINGS = {
    "one variable": lambda n: script_with(steps(n, lambda i, call: f"x = x.{call}")),
    "many variables": lambda n: script_with(
        "v0 = x\n" + steps(n, lambda i, call: f"v{i + 1} = v{i}.{call}"), value=f"v{n}"
    ),
    "method chain": lambda n: script_with(value="x" + steps(n, lambda i, call: f".{call}").replace("\n", "")),
    "other work": lambda n: script_with(
        "x = x.roll(1)", steps(n, lambda i, call: f"def g{i}(t):\n    return t.{call}\ng{i}(torch.randn({i}))")
    ),
}


@pytest.mark.parametrize("padding", PADDINGS)
def test_runs_grow_with_the_logarithm_of_irrelevant_code(padding):
    (small, few), (large, more) = (reduce(PADDINGS[padding](length), roll_is_compiled) for length in (8, 64))
    assert small.count("\n") == large.count("\n") == 8
    assert len(more) <= len(few) + 15


def test_one_iteration_of_a_long_loop_is_found_by_bisection():
    source = "import torch\nfor n in range(1000):\n    if n == 700:\n        torch.compile(f)(n)\n"

    def passes_700(text):
        seen = []
        with contextlib.suppress(Exception):
            torch = SimpleNamespace(compile=lambda function: seen.append)
            exec(text.replace("import torch", ""), {"torch": torch, "f": None})
        return 700 in seen

    reduced, tried = reduce(source, passes_700)
    assert reduced == "import torch\n\ntorch.compile(f)(700)\n"
    assert len(tried) <= 50


def test_call_with_an_effect_outlives_the_reader_of_its_result():
    source = "ready = prepare()\nreport(ready)\ncompile(f)(x)\n"
    reduced, _ = reduce(source, lambda text: "prepare()" in text and "compile(f)(x)" in text)
    assert reduced == "prepare()\ncompile(f)(x)\n"


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("drop_checks", "print(a, compile(f)(x))", ["compile(f)(x)"]),
        ("drop_checks", "g = compile(f)\nassert g(x) == f(x)", ["g = compile(f)\ng(x)"]),
        ("drop_statements", "from m import a, b\na()\nb()", ["from m import a\na()", "from m import b\nb()"]),
        ("drop_statements", "@op\ndef f(): pass\nf()", ["@op\ndef f(): pass"]),
        ("drop_statements", "x = a()\nx = x + 1\ncompile(f)(x)", ["x = a()\ncompile(f)(x)"]),
        ("drop_statements", "import torch\n@torch.compile\ndef f(): pass\nf()", []),
        ("drop_targets", "y = f(x)", ["f(x)"]),
        ("bypass_assignments", "y = f(x)\ng(y)", ["g(x)"]),
        ("bypass_assignments", "x = a()\ny = f(x)\nx = b()\ng(x, y)", ["x = a()\ny = x\nx = b()\ng(x, y)"]),
        ("return_early", "def f(x):\n y = g(x)\n return h(y)\nf(1)", ["def f(x): return g(x)\nf(1)"]),
        ("unwrap_blocks", "while c:\n f()\n break", ["f()"]),
        ("unwrap_blocks", "with a() as b:\n f(b)", []),
        ("take_other_paths", "if c:\n f()\nelse:\n g()", ["g()"]),
        ("take_other_paths", "for n in (3, 4, 5):\n f(n)", ["n = 4\nf(n)", "n = 5\nf(n)"]),
        ("inline_functions", "def run(a, b=2):\n return f(a, b)\ny = run(1)", ["a = 1\nb = 2\ny = f(a, b)"]),
        ("inline_names", "n = 4\ndef f(n): return n\nf(n)", ["def f(n): return n\nf(4)"]),
        ("inline_names", "n = 4\nn += 1\nf(n)", []),
        ("inline_names", "a, b = c, 2\nf(a, b)", ["b = 2\nf(c, b)", "a = c\nf(a, 2)"]),
        ("drop_parameters", "f = lambda a, b: b\ncompile(f)(1, b=2)", ["f = lambda b: b\ncompile(f)(b=2)"]),
        ("drop_keywords", "def f(a, b=1): pass\nf(a=1, b=2)", ["def f(a, b=1): pass\nf(a=1)"]),
        ("drop_layers", "Sequential(A(), b)", ["Sequential(A())", "Sequential(b)"]),
        ("drop_decorators", "@a\n@compile\ndef f(): pass\nf()", ["@compile\ndef f(): pass\nf()"]),
        ("drop_decorators", "@compile()\ndef f(): pass\nf()", ["@compile\ndef f(): pass\nf()"]),
        ("drop_columns", "f([[1, 2], [3, 4]])", ["f([[2], [4]])", "f([[1], [3]])"]),
        ("drop_items", "f({'a': 1, **b})", ["f({**b})"]),
        ("equal_integers_to_half", "f(64, 64, dim=64)", ["f(32, 32, dim=64)"]),
        ("equal_integers_to_one", "s = 7\ntorch.manual_seed(s + 7)", []),
    ],
)
def test_single_edits(name, source, expected):
    assert candidates(source, name) == [tidy(each) for each in expected]


def test_attribute_goes_with_its_last_reader_and_not_before():
    source = "class A:\n def __init__(self):\n  self.w = g()\n def forward(self, x):\n  h(self.w)\n  return x\nA()"
    every = [each for name in PASSES for each in candidates(source, name)]
    assert any("self.w" not in each and "forward" in each for each in every)
    assert all("self.w = " in each for each in every if "h(self.w)" in each)


AWKWARD = """
from __future__ import annotations
from m import *
import re
total: int = 0
a = b = c, *d = 1, 2, 3
p, q = q, p
async def g(x, /, y=3, *rest, z, w=4, **more):
    global total
    total += 1
    async with x as (u, v):
        yield [k async for k in u if (j := k)]
def loop(n):
    return loop(n - 1)
class K(Base, metaclass=M):
    a = a
    @property
    def size(self): return f"{self.n!r:>{a}} {d['k']} it's"
try:
    del b
finally:
    print(*d, re.compile('"'), b'\\x00', r'\\d', '')
match a:
    case [1, *others] if others: compile(g)(lambda: (yield))
    case _: pass
for i in range(9, -9, -2):
    if i: continue
else:
    a[1:2, ...] = -5 if a else {1, 2}
"""


def test_any_syntax_reduces_through_valid_candidates():
    reduced, tried = reduce(AWKWARD, lambda text: len(text) > 0.8 * len(tidy(AWKWARD)))
    assert len(reduced) < len(tidy(AWKWARD))
    assert all(tidy(each) == each and compile(each, "", "exec") for each in tried)
    assert reduce(AWKWARD, lambda text: "compile(g)(" in text)[0].count("\n") <= 5


def test_tidy_writes_as_a_person_would():
    source = "'doc'\nimport a\nclass B:\n 'doc'\n def f(s): pass; g('x', '\"', f'{s}', lambda: 0)  # why\nB()"
    expected = 'import a\n\n\nclass B:\n    def f(s):\n        g("x", \'"\', f"{s}", lambda: 0)\n\n\nB()\n'
    assert tidy(source) == expected
    assert ast.dump(ast.parse(tidy(AWKWARD))) == ast.dump(ast.parse(AWKWARD))
    assert tidy("(é, b) = ('é', (1, 2))") == 'é, b = "é", (1, 2)\n'
    assert tidy("") == ""


def test_ranges_that_name_no_edit_give_nothing():
    assert apply("f()\ng()\n", "drop_statements", 2, 3) is None
    assert apply("f()\ng()\n", "drop_statements", 1, 1) is None
