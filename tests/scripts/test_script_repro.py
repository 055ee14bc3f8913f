import random
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / folder) for folder in ("capture", "targets", "tests/data")]

import isolation  # noqa: E402
import script_repro  # noqa: E402

COSINE = "lambda t, scale=1: torch.cos(t)"


@pytest.mark.parametrize(
    ("kind", "backend", "function", "argument"),
    [
        ("value", "wrong_value", COSINE, "torch.randn(3), scale=2"),
        ("plain", "wrong_value", "lambda t: str(bool(torch.cos(t) > 1))", "torch.zeros(1)"),
        ("dtype", "wrong_dtype", COSINE, "torch.randn(3)"),
        ("shape", "wrong_shape", COSINE, "torch.randn(3)"),
        ("strides", "wrong_strides", COSINE, "torch.randn(3)"),
        ("mutation", "mutates_input", COSINE, "torch.randn(3)"),
        ("state", "mutates_input", COSINE, "torch.randn(3)"),
        ("aliasing", "returns_input", COSINE, "torch.randn(3)"),
        ("gradient", "wrong_gradient", COSINE, "torch.randn(3, requires_grad=True)"),
        ("swallowed-error", "swallows_errors", "lambda t, i: torch.cos(t)[i]", "torch.randn(3), torch.tensor([5])"),
    ],
)
def test_a_check_fails_until_the_bug_is_mended(kind, backend, function, argument, monkeypatch):
    source = (
        "import torch\nimport faulty_backends\n"
        f"f = torch.compile({function}, backend=faulty_backends.{backend})\nf({argument})\n"
    )
    repro = script_repro.repro(source, [4], kind, "", "inductor", "", [])
    torch.compiler.reset()
    with pytest.raises(AssertionError):
        exec(repro, {})
    torch.compiler.reset()
    monkeypatch.setenv("BACKENDS_MENDED", "1")
    exec(repro, {})


def test_a_repro_says_what_it_still_needs_of_its_project():
    origin = str(ROOT / "tests/data/scripts/project/train.py")
    repro = script_repro.repro(
        "import sys\nfrom model import Tagger\nTagger(sys.argv[1])", [], "", "", "inductor", origin, ["cos"]
    )
    assert repro.startswith("# Run it in the folder of 'train.py', with the arguments ['cos'].\n")


def test_without_a_fork_tensors_and_random_states_are_restored():
    tensor = torch.ones(4)

    def action():
        tensor[1:].zero_()
        return {"drawn": [torch.rand(1).item(), random.random()]}

    assert isolation.with_undo(action, [tensor]) == isolation.with_undo(action, [tensor])
    assert tensor.tolist() == [1, 1, 1, 1]
