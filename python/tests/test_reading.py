import ast
import html
import json
import random
import time
from pathlib import Path

import pytest

from tensift.extract.reading import read

PASTED = Path(__file__).parents[2] / "tests" / "data" / "pasted"
SCRIPT = """import torch

def clip(x):
    if x.numel() > 2 and x.dim() < 3:
        x = x.to("cpu")
    return x.clamp(0, 1)

data = torch.randn(4)
print(torch.compile(clip)(data))
"""
SITE = "/opt/env/lib/python3.12/site-packages"
START = "Traceback (most recent call last):\n"


def read_text(text):
    return read(text.encode())


def code_in(source):
    return ast.unparse(ast.parse(source))


def fenced(text, tag=""):
    return f"```{tag}\n{text}```\n"


def prefixed(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def frame(file, function, source="return inner(args)"):
    return f'  File "{SITE}/{file}", line 7, in {function}\n    {source}\n'


def notebook(*cells):
    cells = [{"cell_type": "code", "source": c.splitlines(keepends=True)} if isinstance(c, str) else c for c in cells]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


@pytest.mark.parametrize(
    ("name", "first", "last", "version", "error"),
    [
        ("flat_text.txt", 17, 31, "2.9.1", "AssertionError"),
        ("interpreter_prompts.txt", 2, 10, "", None),
        ("prints_only_cuda.md", 12, 23, "2.14.1", None),
        ("quoted_two_blocks_loop.md", 4, 20, "2.14.1", None),
        ("sections_with_slip.txt", 7, 20, "2.9.1", "AssertionError"),
        ("stray_line_and_cleanup.txt", 7, 32, "2.12.1", None),
        ("windows_notepad.txt", 5, 14, "2.9.1", "AssertionError"),
    ],
)
def test_samples(name, first, last, version, error):
    result = read((PASTED / name).read_bytes())
    body = ast.parse(result["source"]).body
    assert (body[0].lineno, body[-1].end_lineno) == (first, last)
    assert result["version"] == version
    assert (result["error"] or {}).get("type") == error


@pytest.mark.parametrize(
    "script",
    [
        SCRIPT,
        SCRIPT.rstrip(),
        f'"""Use:\n\n```\n>>> clip(1)\n```\n&lt;\u00a0\u201cx\u201d"""\n# >>> 1\n{SCRIPT}data.shape\n',
        "import helpers\nhelpers.run()\n",
        "from helpers import *\nF.relu(torch.ones(1))\n",
        "import torch\nx = undefined(1)\ntorch.compile(missing)(x)\n",
        "# seen with torch 2.4\ntry:\n    scale = 2.9\nexcept ValueError:\n    pass\n",
        "def area(F, np):\n    return [F * os for os in np]\n",
        "lt = 1\nprint(3 &lt, '&lt;')\n",
    ],
)
def test_a_valid_script_comes_back_unchanged(script):
    assert read_text(script) == {"source": script, "notes": [], "version": "", "error": None}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_encodings(encoding, newline):
    script = "# caf\u00e9\n" + SCRIPT
    assert read(script.replace("\n", newline).encode(encoding))["source"] == script


@pytest.mark.parametrize(
    "remark",
    [
        "\u68af\u5ea6\u9519\u8bef",
        "\u043e\u0448\u0438\u0431\u043a\u0430",
        "\u2502\u2500\u2192" * 99,
        "\U0001f41b\u2713",
        "\u00d7",
        "\x1b[0;31m^~" * 99,
    ],
    ids=lambda remark: ascii(remark[:3]),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_any_characters_come_through(remark, encoding):
    for script in (f"print('{remark}')\n", f"{SCRIPT}print('{remark}')\n"):
        assert read(script.encode(encoding))["source"] == script


@pytest.mark.parametrize("remark", ["caf\u00e9", "\u201cgr\u00f6\u00dfe\u201d \u2013 5 \u00b5s", "\u00b1"])
def test_windows_code_page(remark):
    for script in (f"print('{remark}')\n", f"{SCRIPT}print('{remark}')\n"):
        assert read(script.encode("cp1252"))["source"] == script


def test_coding_cookie():
    script = "# coding: koi8-r\nprint('\u0434\u0430')\n"
    assert read(script.encode("koi8-r"))["source"] == script


FX_GRAPH = (
    "def forward(self, arg0_1):\n    sin = torch.ops.aten.sin.default(arg0_1);  arg0_1 = None\n    return (sin,)\n"
)
KERNEL = (
    "from ctypes import c_void_p, c_long\nimport torch\nasync_compile = AsyncCompile()\ndef call(args):\n    pass\n"
)
DIFF = "@@ -1,4 +1,4 @@\n import sympy\n def lower(x):\n-    return x\n+    return -x\n"
TRACE = START + frame("torch/_ops.py", "call", "print(data)") + "    ~~~~~^^^^^^\nKeyError: 3\n"
PYTEST_LOG = (
    "____ test_clip ____\n\n    def test_clip():\n        y = torch.ones(1)\n>       assert y\nE       assert 0\n"
)
WRAPPINGS = {
    "tagged": "Look:\n" + fenced(SCRIPT, "python"),
    "mis-tagged": fenced(SCRIPT, "bash") + fenced("tensor([1.])\n", "python"),
    "unclosed": f"```py\n{SCRIPT}\n### Versions\n\nOS: Linux\n",
    "unclosed before another": f"```py\n{SCRIPT}" + fenced("pip list\n", "sh"),
    "never opened": f"{SCRIPT}```\nand then\n" + fenced(TRACE),
    "fences on lines of code": f"```{SCRIPT.rstrip()}```\n",
    "fence after prose": f"Run this: ```python\n{SCRIPT}```\n",
    "single backticks": f"Run this:\n`{SCRIPT.rstrip()}`\n",
    "quotes for a fence": f"Run this:\n'''\n{SCRIPT}'''\n",
    "html": f"<pre><code>{html.escape(SCRIPT).rstrip()}</code></pre>\n",
    "nested quote": prefixed("Hi\n" + fenced(SCRIPT), "> > "),
    "quote without fence": prefixed(SCRIPT, "> "),
    "list": "1. Save this\n" + prefixed(fenced(SCRIPT), "   ") + "2. .clamp(0, 1)\n",
    "details": f"<details><summary>Code</summary>\n\n~~~\n{SCRIPT}~~~\n</details>\n",
    "indented": prefixed(SCRIPT, "    "),
    "indented but for the first line": prefixed(SCRIPT, "  ").lstrip(),
    "tab for four": SCRIPT.replace("    return", "\treturn"),
    "tab for eight": SCRIPT.replace("        x", "\tx"),
    "odd spaces": SCRIPT.replace("    ", "\u00a0" * 4).replace("data =", "\u200bdata ="),
    "smart quotes": SCRIPT.replace('"cpu"', "\u201ccpu\u201d"),
    "entities": html.escape(SCRIPT),
    "heredoc": fenced(f"python - <<'END'\n{SCRIPT}END\n", "sh"),
    "prose that parses": f"Repro\n\nNote: slow\n\nassert isinstance(n, int)\n\n{SCRIPT}\nOutput\ntensor([1., nan])\n",
    "title that parses": f"torch.nn.functional.pad()\n\nIt goes wrong here.\n\n{SCRIPT}",
    "output": f"{SCRIPT}\nIt prints:\nEager (right)\neager = tensor([[1.],\n    [2.]])\ntorch.Size([4])\ngap=0.5\n",
    "traceback": SCRIPT + TRACE,
    "traceback without indentation": SCRIPT + "".join(line.lstrip() for line in TRACE.splitlines(keepends=True)),
    "warning": SCRIPT + f"{SITE}/torch/x.py:3: UserWarning: slow\n  warnings.warn(data)\n",
    "operands": SCRIPT + "KeyError: 1\n  args[0]: Box(\n    def f(i):\n        pass\n    ranges=list(),\n  )\n",
    "advice": SCRIPT + "You can suppress this exception by:\n    torch._dynamo.config.suppress_errors = True\n",
    "a zero byte in the log": SCRIPT + "it ends \0here\n",
    "C++": fenced("int main() {\n\n    exit(1);\n}\n", "cpp") + fenced(SCRIPT),
    "pytest log": fenced(SCRIPT) + fenced(PYTEST_LOG),
    "generated blocks": fenced(FX_GRAPH, "python") + fenced(SCRIPT) + fenced(KERNEL, "python"),
    "generated code in flat text": f"It fails.\n{SCRIPT}\n{FX_GRAPH}\n{KERNEL}",
    "diffs": fenced(SCRIPT) + fenced(" import sympy\n+import os\n", "diff") + DIFF,
    "quoted source": fenced("def lower(node):\n    return ir.make(node)\n")
    + fenced("y = self.f(x)\n")
    + fenced(SCRIPT),
}


@pytest.mark.parametrize("name", WRAPPINGS)
def test_finds_the_script_and_keeps_its_line_numbers(name):
    source = read_text(WRAPPINGS[name])["source"]
    assert code_in(source) == code_in(SCRIPT)
    assert "data = " in WRAPPINGS[name].split("\n")[ast.parse(source).body[2].lineno - 1]


@pytest.mark.parametrize(
    "session",
    [
        ">>> def f(x):\n...     return x\n...\n>>> f([1])\n[1]\n>>> f(dict)\ndict(a=1)\n",
        ">>> def f(x):\n    return x\n\n>>> f([1])\n>>> f(dict)\n" + TRACE,
        "In [1]: def f(x):\n   ...:     return x\n   ...:\n\nIn [2]: f([1])\nOut[2]: [1]\n\nIn [3]: f(dict)\n",
        "> ```pycon\n> >>> def f(x):\n> ...     return x\n> >>> f([1])\n> [1]\n> >>> f(dict)\n> ```\n",
        html.escape(">>> def f(x):\n...     return x\n>>> f([1])\n>>> f(dict)\n"),
    ],
)
def test_prompts(session):
    result = read_text(session)
    assert code_in(result["source"]) == "def f(x):\n    return x\nf([1])\nf(dict)"
    assert not [note for note in result["notes"] if note.startswith("skipped")]


def test_a_call_below_the_fenced_code():
    assert read_text(fenced(SCRIPT) + "and then\n\n    clip(data)\n")["source"].endswith("\nclip(data)\n")


def test_a_fence_in_a_docstring_does_not_close_the_block():
    script = 'def f():\n    """\n    ```\n    f()\n    ```\n    """\nf()\n'
    assert read_text(fenced(script))["source"] == "\n" + script


def test_a_note_tells_why_code_without_indentation_is_no_program():
    result = read_text("import torch\ndef f(x):\nreturn x\ntorch.compile(f)(1)\n")
    assert result["source"] == ""
    assert result["notes"][0].startswith("skipped lines 2 to 3")


def test_entities_that_happen_to_parse():
    assert read_text("x = 1\ny = x &lt; 2\n")["source"] == "x = 1\ny = x < 2\n"


def test_strings_survive_the_mending_of_other_lines():
    script = 'text = """\n```\n>>> f(1)\nsome words here\n"""\nprint(text, "\u201ca\u201d\u00a0&lt;")\n'
    assert read_text("Please have a look\n" + script)["source"] == "\n" + script


@pytest.mark.parametrize("stray", ["this is where it's wrong", '"""', "Usage: python clip.py (once", "  oh no!"])
@pytest.mark.parametrize("index", range(10))
def test_a_stray_line_is_skipped_with_a_note(stray, index):
    lines = SCRIPT.splitlines()
    result = read_text("\n".join([*lines[:index], stray, *lines[index:]]))
    assert code_in(result["source"]) == code_in(SCRIPT)
    assert result["notes"] == [f"skipped line {index + 1}, which is not Python: {stray.strip()}"]


def test_a_stray_quote_does_not_pair_with_a_docstring():
    script = 'import os\ndef f():\n    """\n    Nothing.\n    """\nf()\n'
    assert read_text('"""\n' + script)["source"] == "\n" + script


def test_a_signature_over_several_lines():
    script = "def f(\n    args: list,\n    kwargs: dict,\n):\n    return args\nf([], {})\n"
    assert read_text(fenced(script))["source"] == "\n" + script


def test_prose_between_arguments():
    result = read_text("print(\n    1,\n    this one matters\n    2,\n)\n")
    assert code_in(result["source"]) == "print(1, 2)"
    assert result["notes"] == ["skipped line 3, which is not Python: this one matters"]


def test_the_body_of_a_broken_header_goes_with_it():
    result = read_text(SCRIPT + "if data.any()\n    print('never')\n")
    assert result["source"] == SCRIPT
    assert result["notes"][0].startswith("skipped lines 10 to 11")


def test_prose_and_logs_around_the_code_need_no_note():
    text = f"It fails.\n\n{fenced(SCRIPT)}\nWith\n\n{fenced(TRACE)}\nOS: Linux\nIs debug build: False\n"
    assert read_text(text)["notes"] == []


def test_notes_are_few():
    assert len(read_text("print(np.e)\nnot a line of code\n" * 50)["notes"]) == 10


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n \n",
        "\0" * 1000,
        "# A heading\n",
        "Thanks\n",
        "tensor([1., 2.])\n",
        "Try this first:\n\n```\nimport torch\n```\n",
        "The check is\n\nassert len(sizes) == 2\n\nand it trips.\n",
        "My settings are\nTHREADS=1\n",
        DIFF,
        TRACE,
        fenced(FX_GRAPH),
        (PASTED / "discussion_only.txt").read_text(),
        notebook({"cell_type": "markdown", "source": "Hello"}),
    ],
)
def test_text_without_a_program(text):
    assert read_text(text)["source"] == ""


@pytest.mark.parametrize(
    ("script", "completed"),
    [
        ("\n\nF.relu(torch.e)\n", "import torch\nimport torch.nn.functional as F\nF.relu(torch.e)\n"),
        ("\nx = np.e, math.e\n", "import math; import numpy as np\nx = np.e, math.e\n"),
        ("x = torch.e\n", "import torch; x = torch.e\n"),
        ("@torch.compile\ndef f(): pass\n", "import torch\n@torch.compile\ndef f(): pass\n"),
        ('"""A\n\nB"""\nos.sync()\n', '"""A\n\nB"""\nimport os; os.sync()\n'),
        (
            "\nfrom __future__ import division\n\nos.sync()\n",
            "\nfrom __future__ import division\nimport os\nos.sync()\n",
        ),
        ("\ndef f(np): pass\ndef g(): np.e\n", "import numpy as np\ndef f(np): pass\ndef g(): np.e\n"),
        ("```\nx = os.sep\n```\n```\nimport os\nprint(x)\n```\n", "import os\nx = os.sep\n\n\nimport os\nprint(x)\n"),
    ],
)
def test_missing_imports(script, completed):
    result = read_text(script)
    assert result["source"] == completed
    assert result["notes"][0].startswith("added the missing `import ")


@pytest.mark.parametrize(
    ("rest", "added"),
    [
        ("def main():\n    fast(1)\n", "main()\n"),
        ("x = torch.ones(1).sum()\ndef test_a(n=1): fast(x)\ndef test_b(): pass\n", "test_a()\ntest_b()\n"),
        ("def test_a(): pass\ndef main(): test_a()\n", "main()\n"),
        ("def test_a(x): fast(x)\n", ""),
        ("def test_a(): pass\nfast(1)\n", ""),
        ("def test_a(): pass\ndef run(): fast(1)\nrun()\n", ""),
        ("def test_a(): pass\nnet = torch.nn.ReLU()\nnet.compile()\nnet(1)\n", ""),
        ("import pytest\ndef test_a(): fast(1)\npytest.main()\n", ""),
        ("import helpers\ndef test_a(): pass\nhelpers.run()\n", ""),
        ("def main(): fast(1)\nif __name__ == '__main__':\n    main()\n", ""),
    ],
)
def test_uncalled_entry_points(rest, added):
    script = "import torch\nfast = torch.compile(abs)\n" + rest
    result = read_text(script)
    assert result["source"] == script + added
    assert len(result["notes"]) == bool(added)


@pytest.mark.parametrize(
    ("rest", "runner"),
    [
        ("import pytest\n@pytest.mark.parametrize('n', [1])\ndef test_a(n): fast(n)\n", "pytest"),
        ("import pytest\n@pytest.fixture(autouse=True)\ndef fresh(): pass\ndef test_a(): fast(1)\n", "pytest"),
        ("import pytest\nfast(1)\ndef test_a(): fast(2)\n", "pytest"),
        ("def test_a(): pass\ndef test_b(tmp_path): fast(1)\n", "pytest"),
        ("fast(1)\nclass TestA:\n    def test_a(self): fast(2)\n", "pytest"),
        ("import unittest\nclass A(unittest.TestCase):\n    def test_a(self): fast(1)\n", "unittest"),
        ("class TestA:\n    def test_a(self): fast(1)\nTestA().test_a()\n", ""),
        ("def test_model(model): pass\nfast(1)\n", ""),
    ],
)
def test_tests_that_need_a_runner_get_one(rest, runner):
    script = "import torch\nfast = torch.compile(abs)\n" + rest
    added = read_text(script)["source"].removeprefix(script)
    assert f"{runner}.main(" in added if runner else not added


def test_notebook():
    trace = [
        "\x1b[0;31mInductorError\x1b[0m      Traceback (most recent call last)",
        f"File \x1b[0;32m{SITE}/torch/_inductor/ir.py:12\x1b[0m, in \x1b[0;36mLoops.make\x1b[0;34m(cls)\x1b[0m",
        "\x1b[0;31mInductorError\x1b[0m: KeyError: 'buf0'",
    ]
    output = {"output_type": "error", "ename": "InductorError", "evalue": "KeyError: 'buf0'", "traceback": trace}
    result = read_text(
        notebook(
            "!pip install torch==2.9.1\n%load_ext autoreload",
            {"cell_type": "markdown", "source": "print(0)"},
            "%%bash\nls",
            "def broken(:",
            "%%time\nx = torch.ones(1)\nif x:\n    !ls",
            "from __future__ import annotations\ny = (5\n%x)",
            {"cell_type": "code", "source": "%time print(y)", "outputs": [output]},
        )
    )
    expected = "from __future__ import annotations\nimport torch\nx = torch.ones(1)\nif x: pass\ny = 5 % x\nprint(y)"
    assert code_in(result["source"]) == code_in(expected)
    assert "skipped cell 4, which is not valid Python" in result["notes"]
    assert result["version"] == "2.9.1"
    assert result["error"] == {"type": "KeyError", "message": "'buf0'", "frames": ["torch/_inductor/ir.py:make"]}


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("CUDA used to build PyTorch: 2.1\nPyTorch version: 2.10.0.dev20251001+cpu", "2.10.0.dev20251001"),
        ("Seen with torch 2.8.\nPyTorch version: 2.9.1+cu128", "2.9.1"),
        ("PyTorch version: 2.7.0a0+gitabcdef", "2.7.0"),
        ("[pip3] numpy==2.1.0\n[pip3] pytorch-triton==2.3.0\n[pip3] torch==2.9.1", "2.9.1"),
        ("[conda] torchaudio     2.8.0\n[conda] torch          2.9.1    pypi_0", "2.9.1"),
        ("I use torch 2.9 here", "2.9"),
        ("- **PyTorch**: `v2.9.1`", "2.9.1"),
        ("It works on 2.8.0 but fails on 2.9.0 for me", "2.9.0"),
        ("### Versions\n\n2.10\n", "2.10"),
        ("Python version: 2.7.18, with numpy 2.1.0 and torchvision 2.0.1", ""),
        ("It ends in 2.5 seconds on 2.25% of the runs", ""),
        ("# torch==2.9.1\nprint(1)\n", "2.9.1"),
    ],
)
def test_version(text, version):
    assert read_text(text)["version"] == version


INNER = START + frame("torch/_inductor/lowering.py", "pad", "assert n")
OUTER = START + '  File "/code/torch/run.py", line 1, in <module>\n' + frame("torch/_dynamo/eval_frame.py", "_fn")
LOWERING, DYNAMO = ["torch/_inductor/lowering.py:pad"], ["torch/_dynamo/eval_frame.py:_fn"]
CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
CONTEXT = "\nDuring handling of the above exception, another exception occurred:\n\n"
BACKEND = "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\n"
FAKE = "torch._dynamo.exc.TorchRuntimeError: "


@pytest.mark.parametrize(
    ("text", "name", "message", "frames"),
    [
        ("I get `RuntimeError: no luck` each time", "RuntimeError", "no luck", []),
        (INNER + frame("numpy/core.py", "f") + "AssertionError\n", "AssertionError", "", LOWERING),
        (OUTER + BACKEND + "LoweringException: TypeError: bad\n  target: aten.pad\n", "TypeError", "bad", DYNAMO),
        (prefixed(OUTER + BACKEND + "KeyError: 1\n", "[rank0]: "), "KeyError", "1", DYNAMO),
        ((OUTER + BACKEND + "KeyError: 1\nSet TORCH_LOGS\n").replace("\n", " "), "KeyError", "1", DYNAMO),
        ((INNER + "KeyError: 1\n").replace("/", "\\"), "KeyError", "1", LOWERING),
        (INNER + "KeyError: 1\n" + CAUSE + OUTER + BACKEND + "KeyError: 1\n", "KeyError", "1", LOWERING),
        (INNER + "KeyError: 1\n" + CAUSE + OUTER + "RuntimeError: failed\n", "KeyError", "1", LOWERING),
        (INNER + "KeyError: 1\n" + CONTEXT + OUTER + "ValueError: 2\n", "ValueError", "2", DYNAMO),
        (OUTER + "torch._dynamo.exc.InternalTorchDynamoError: IndexError: far\n", "IndexError", "far", DYNAMO),
        (OUTER + "torch._dynamo.exc.InternalTorchDynamoError: odd\n", "InternalTorchDynamoError", "odd", DYNAMO),
        (OUTER + FAKE + "Dynamo failed: f(*(), **{}): got TypeError('a (b)')\n", "TypeError", "a (b)", DYNAMO),
        (OUTER + FAKE + "Failed running f(*(), **{}):\nsizes differ\n", "RuntimeError", "sizes differ", DYNAMO),
        (OUTER + "torch._dynamo.exc.Unsupported: sparse\n", "Unsupported", "sparse", DYNAMO),
        ("ValueError: in the title\n" + INNER + "KeyError: 1\n", "KeyError", "1", LOWERING),
        (f"{SITE}/torch/_inductor/lowering.py:3: in pad\n    f()\nE   KeyError: 1\n", "KeyError", "1", LOWERING),
        (f"{SITE}/torch/_inductor/lowering.py in pad(x)\n  3 except OSError:\nKeyError: 1", "KeyError", "1", LOWERING),
        (SCRIPT + prefixed(INNER + "KeyError: 1\n", "# "), "KeyError", "1", LOWERING),
    ],
)
def test_error(text, name, message, frames):
    assert read_text(text)["error"] == {"type": name, "message": message, "frames": frames}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
        (notebook(SCRIPT).encode()[:-20], "not valid JSON"),
        (b'{"cells": [1]}', "no list of cells"),
        (b'{"cells": ' + b"[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, cause):
    with pytest.raises(ValueError, match=cause):
        read(data)


@pytest.mark.parametrize(
    "piece",
    [
        TRACE,
        "step 1 took 3 ms\n",
        "f(\n",
        "(",
        "1+",
        "-",
        "a.",
        "word ",
        " ",
        '"',
        "'''\n",
        "```\n",
        "KeyError: ",
        "> ",
    ],
    ids=lambda piece: ascii(piece[:12]),
)
def test_large_and_deep_input(piece):
    started = time.process_time()
    result = read_text(fenced(SCRIPT) + piece * (200_000 // len(piece)) + "x\n")
    assert code_in(result["source"]) == code_in(SCRIPT)
    # Generous, since quadratic work at this size takes minutes.
    assert time.process_time() - started < 20


def test_any_mixture_gives_source_that_compiles():
    chance = random.Random(0)
    lines = [line for text in WRAPPINGS.values() for line in text.split("\n")]
    for _ in range(300):
        start = chance.randrange(len(lines))
        text = "\n".join(chance.choice(lines) if chance.random() < 0.2 else line for line in lines[start : start + 30])
        assert compile(read_text(text)["source"], "report", "exec")
