import contextlib
import subprocess
import sys

import pytest
import torch

from tensift.capture.services import import_folders
from tensift.reduce import repro as script_repro

COSINE = "lambda t, scale=1: torch.cos(t)"


EQUAL = {"assertion": "assert actual == expected"}
CHECKS = {
    "dtype": EQUAL | {"aspect": "{x}.dtype"},
    "shape": EQUAL | {"aspect": "{x}.shape"},
    "strides": EQUAL | {"aspect": "{x}.stride()"},
    "aliasing": EQUAL | {"aspect": "[same({x}, y) for y in {others}]", "helper": "same = torch.Tensor.is_set_to"},
    "swallowed-error": EQUAL,
}


def repros(source, kind="", call=None, **place):
    script = {"source": source, "origin": "", "directory": "", "arguments": []} | place
    plain = {"position": [4], "compiled_at": [3], "observed": "", "order": 1, "output_places": []}
    flags = dict.fromkeys(("is_higher_order", "is_deployment", "is_python_value", "shares_random_numbers"), False)
    check = {"kind": kind} | CHECKS.get(kind, {"assertion": "torch.testing.assert_close(actual, expected)"})
    folders = import_folders(source, script["origin"], "inductor")
    return script_repro.repros(script, check, plain | flags | (call or {}), "inductor", [], folders)


@pytest.mark.parametrize(
    ("kind", "backend", "function", "argument"),
    [
        ("value", "wrong_value", COSINE, "torch.randn(3), scale=2"),
        ("dtype", "wrong_dtype", COSINE, "torch.randn(3)"),
        ("shape", "wrong_shape", COSINE, "torch.randn(3)"),
        ("strides", "wrong_strides", COSINE, "torch.randn(3)"),
        ("mutation", "mutates_input", COSINE, "torch.randn(3)"),
        ("aliasing", "returns_input", COSINE, "torch.randn(3)"),
        ("gradient", "wrong_gradient", COSINE, "torch.randn(3, requires_grad=True)"),
        ("swallowed-error", "swallows_errors", "lambda t, i: torch.cos(t)[i]", "torch.randn(3), torch.tensor([5])"),
    ],
)
@pytest.mark.parametrize("in_fork", [False, True])
def test_a_check_fails_until_the_bug_is_mended(kind, backend, function, argument, in_fork, monkeypatch):
    source = (
        "import torch\nimport faulty_backends\n"
        f"f = torch.compile({function}, backend=faulty_backends.{backend})\nf({argument})\n"
    )
    call = dict.fromkeys(("is_module", "is_backward", "raises"), False) | {
        "function": "<lambda>",
        "observed": "args[0]" if kind in ("mutation", "gradient") else "result",
        "input_places": [["", "args[0]"]],
        "output_places": [["", "result"]],
    }
    repro = repros(source, kind, call)[in_fork]
    assert ("os.fork()" in repro) == in_fork
    torch.compiler.reset()
    with pytest.raises(AssertionError):
        exec(repro, {})
    torch.compiler.reset()
    monkeypatch.setenv("BACKENDS_MENDED", "1")
    exec(repro, {})


@pytest.mark.parametrize(("exported", "fails"), [(7, True), (3, False)])
def test_the_repro_of_an_export_fails_while_the_program_differs_from_its_module(exported, fails):
    source = (
        "import torch\nclass M(torch.nn.Module):\n"
        f"    def forward(self, x): return x + 1, {exported} if torch.compiler.is_exporting() else 3\n"
        "torch.export.export(M(), (torch.ones(2),))\n"
    )
    call = {"is_deployment": True, "backend": "export", "observed": "result[1]", "raises": False, "is_backward": False}
    repro = repros(source, "value", call)[0]
    with pytest.raises(AssertionError) if fails else contextlib.nullcontext():
        exec(repro, {})


def test_a_repro_finds_its_modules_files_and_arguments_from_another_folder(tmp_path):
    project = tmp_path / "it's here"
    project.mkdir()
    (project / "helpers.py").write_text("FACTOR = 6")
    (project / "number.txt").write_text("7")
    source = "import sys\nimport helpers\nprint(helpers.FACTOR * int(open(sys.argv[1]).read()))"
    (repro,) = repros(source, origin=str(project / "run.py"), directory=str(project), arguments=["number.txt"])
    assert "number.txt" not in repro
    (tmp_path / "arguments.json").write_text('["number.txt"]')
    (tmp_path / "repro.py").write_text(repro)
    assert subprocess.check_output([sys.executable, "-B", "repro.py"], cwd=tmp_path, text=True) == "42\n"


def test_a_path_in_the_home_folder_names_no_user_and_still_leads_there(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (repro,) = repros(f"name = 'b'\nprint('{tmp_path}/a', f'{tmp_path}/{{name}}', '{tmp_path}x')")
    assert repro.count(str(tmp_path)) == 1
    printed = subprocess.check_output([sys.executable, "-B", "-c", repro], text=True)
    assert printed.split() == [f"{tmp_path}/a", f"{tmp_path}/b", f"{tmp_path}x"]


@pytest.mark.parametrize(
    ("source", "seeds"),
    [
        ("x = torch.ones(2)", []),
        ("x = torch.randn(2)", ["torch.manual_seed(0)"]),
        ("torch.manual_seed(5)\nx = torch.randn(2)", []),
        ("m = nn.Linear(2, 2)\ntorch.manual_seed(5)", ["torch.manual_seed(0)"]),
        ("random.shuffle(items)", ["random.seed(0)"]),
        ("a = np.random.randn(2)", ["numpy.random.seed(0)"]),
    ],
)
def test_a_repro_has_the_seeds_that_it_needs(source, seeds):
    assert script_repro.seeds_for(source) == seeds
