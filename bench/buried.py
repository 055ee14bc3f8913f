"""Buries each example among random operators, minimizes it on a release where it fails, and runs the repro."""

import argparse
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import ROOT, print_heading, print_row, tensift

# Each keeps the shape and dtype of a float tensor, so it fits anywhere.
FILLERS = [
    *(f"{name}({{0}})" for name in ("sin", "cos", "tanh", "relu", "sigmoid", "abs", "neg", "gelu", "clone", "erf")),
    *(
        "mul({0}, 1.5)",
        "add({0}, {0})",
        "clamp({0}, -2.0, 2.0)",
        "softmax({0}, -1)",
        "cumsum({0}, 0)",
        "flip({0}, [0])",
    ),
]
BURIALS_TO_TRY = 20
# The examples that fail on the default release.
FAILING = ("permute_index_fill", "sparse_round_trip", "unfold_attention_roll")


def bury(example: str, count: int, rng: random.Random) -> str:
    """Adds operators in front of, between, beside and behind the example's own."""
    lines = [line for line in example.splitlines() if not line.startswith("#")]
    head = [line for line in lines if line.startswith(("tensift-graph", "input"))]
    body = [*lines[len(head) : -1], lines[-1]]
    for number in range(count):
        at = rng.randrange(len(body))
        inputs = [line.split()[1] for line in head if " f32[" in line]
        results = [line.split()[0] for line in body[:at] if "to_sparse" not in line]
        source = rng.choice(inputs + results[-3:] * 2)
        name = f"extra{number}"
        if rng.random() < 0.6:
            body[at:] = [re.sub(rf"\b{source}\b", name, line) for line in body[at:]]
        else:
            body[-1] += f", {name}"
        body.insert(at, f"{name} = {rng.choice(FILLERS).format(source)}")
    return "\n".join(head + body) + "\n"


def measure(example: Path, release: str, count: int, seed: int, folder: Path) -> None:
    signature = tensift("run", example, "--torch", release)["signature"]
    buried = folder / f"{example.stem}_{seed}.graph"
    rng = random.Random(seed)
    for _ in range(BURIALS_TO_TRY):
        buried.write_text(bury(example.read_text(), count, rng))
        # Some neighbours make a bug vanish.
        if tensift("run", buried, "--torch", release)["signature"] == signature:
            break
    else:
        print_row(example.stem, seed, "no burial keeps the bug")
        return
    start = time.monotonic()
    bug = tensift("minimize", buried, "--torch", release, "--workdir", buried.with_suffix(""))
    seconds = time.monotonic() - start
    repro = subprocess.run([bug["python"], bug["repro"]], capture_output=True, text=True, check=False)
    function = bug["message"].rstrip(")").rsplit(":", 1)[-1]
    same = bug["signature"] == signature and repro.returncode != 0 and f"in {function}" in repro.stderr
    lines = len(Path(bug["repro"]).read_text().splitlines())
    operators = f"{bug['ops_before']} to {bug['ops_after']}"
    print_row(example.stem, seed, operators, lines, "yes" if same else "NO", f"{seconds:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "examples", nargs="*", type=Path, default=[ROOT / "examples" / f"{name}.graph" for name in FAILING]
    )
    parser.add_argument("--torch", default="2.9.1")
    parser.add_argument("--operators", type=int, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--keep", type=Path, help="a folder for the buried graphs and their results")
    options = parser.parse_args()
    print_heading("example", "seed", "operators", "lines of repro", "repro fails alike", "seconds")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in options.seeds:
            for example in options.examples:
                measure(example, options.torch, options.operators, seed, folder)


if __name__ == "__main__":
    main()
