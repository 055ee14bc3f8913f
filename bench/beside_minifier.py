"""Buries real bugs in scripts of 20 and of 200 operators, and gives each to tensift and to PyTorch's minifier."""

import argparse
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

import torch
from buried import BURIALS_TO_TRY, FAILING, bury
from harness import ROOT, children_seconds, print_heading, print_row, python_of, tensift

SPELLINGS = {"_sparse_mm": "torch.sparse.mm"}


def as_script(graph: str) -> str:
    inputs, body = {}, []
    for line in graph.splitlines()[1:]:
        if declared := re.match(r"input (\w+) \w+(\[.*?\]) (?:values=(.*))?", line):
            inputs[declared[1]] = f"torch.tensor({declared[3]})" if declared[3] else f"torch.randn({declared[2]})"
        elif call := re.match(r"(\w+) = (\w+)(\(.*)", line):
            homes = {"F": torch.nn.functional, "torch": torch, "torch.Tensor": torch.Tensor}
            spellings = (f"{home}.{call[2]}" for home, module in homes.items() if hasattr(module, call[2]))
            spelling = "torch.Tensor.unfold" if call[2] == "unfold" else SPELLINGS.get(call[2]) or next(spellings)
            body.append(f"{call[1]} = " + re.sub(r"^torch\.Tensor\.(\w+)\((\w+)(, )?", r"\2.\1(", spelling + call[3]))
        else:
            body.append(line)
    lines = ["import torch", "import torch.nn.functional as F", f"def f({', '.join(inputs)}):"]
    return "\n".join([*lines, *(f"    {line}" for line in body), f"torch.compile(f)({', '.join(inputs.values())})\n"])


def buried_script(example: Path, size: int, release: str, folder: Path) -> Path:
    signature = tensift("run", example, "--torch", release)["signature"]
    own = len(re.findall(r"^\w+ = ", example.read_text(), re.MULTILINE))
    rng = random.Random(1)
    graph = folder / "buried.graph"
    for _ in range(BURIALS_TO_TRY):
        graph.write_text(bury(example.read_text(), size - own, rng))
        if tensift("run", graph, "--torch", release)["signature"] == signature:
            script = folder / "buried.py"
            script.write_text(as_script(graph.read_text()))
            return script
    raise SystemExit(f"no burial of {example.stem} keeps the bug")


def run_minifier(script: Path, release: str, limit: float) -> list[object]:
    """Its two documented steps. Only the second, the reduction, is timed."""
    python = python_of(release)
    environment = os.environ | {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "OMP_NUM_THREADS": "1",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }
    folder = script.parent
    subprocess.run(
        [python, script], cwd=folder, env=environment | {"TORCHDYNAMO_REPRO_AFTER": "dynamo"}, capture_output=True
    )
    launchers = sorted(folder.glob("torch_compile_debug/**/minifier_launcher.py"))
    if not launchers:
        return ["no result", "", ""]
    start, stopped = children_seconds(), ""
    try:
        subprocess.run([python, launchers[-1]], cwd=folder, env=environment, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        stopped = ", stopped"
    seconds = f"{children_seconds() - start:.0f}{stopped}"
    results = [*folder.glob("repro.py"), *folder.glob("torch_compile_debug/**/checkpoints/*.py")]
    if not results:
        return ["no result", "", seconds]
    text = max(results, key=lambda path: path.stat().st_mtime).read_text()
    forward = text[text.index("def forward") : text.index("return ", text.index("def forward"))]
    return [len(re.findall(r"^ +\w+ = [\w.]+\(", forward, re.MULTILINE)), len(text.splitlines()), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", default=FAILING)
    parser.add_argument("--torch", default="2.9.1")
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--limit", type=float, default=240, help="seconds for the minifier; 0 leaves it out")
    parser.add_argument("--keep", type=Path, help="a folder for the scripts and the results")
    options = parser.parse_args()
    ours = ("operators", "lines", "compiler runs", "seconds to reduce", "CPU seconds in all")
    print_heading("bug", "buried in", *ours, "minifier: operators", "lines", "CPU seconds to reduce")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.examples:
            for size in options.sizes:
                folder = (options.keep or Path(scratch)) / f"{name}_{size}"
                folder.mkdir(parents=True)
                script = buried_script(ROOT / "examples" / f"{name}.graph", size, options.torch, folder)
                start = children_seconds()
                bug = tensift("triage", script, "--torch", options.torch, "--jobs", 1, "--workdir", folder / "work")
                row = [bug["ops_after"], len(Path(bug["repro"]).read_text().splitlines()), bug["reduction_runs"]]
                row += [f"{bug['reduction_seconds']:.0f}", f"{children_seconds() - start:.0f}"]
                print_row(
                    name, size, *row, *(run_minifier(script, options.torch, options.limit) if options.limit else ())
                )


if __name__ == "__main__":
    main()
