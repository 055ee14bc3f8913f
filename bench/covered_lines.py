"""Fuzzes blind, and counts the lines in functions of some parts of PyTorch that any of its processes reaches."""

import argparse
import inspect
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from harness import ROOT, python_of

PARTS = ("_inductor/codegen/triton.py", "_inductor/codegen/simd.py", "_inductor/", "_dynamo/", "_functorch/")


def lines_in_functions(code: CodeType) -> Iterator[int]:
    if code.co_flags & inspect.CO_OPTIMIZED:
        yield from (line for _, _, line in code.co_lines() if line is not None and line != code.co_firstlineno)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from lines_in_functions(constant)


def print_counts(log: Path, release: str) -> None:
    package = next(python_of(release).parents[1].glob("lib/python3.*/site-packages/torch"))
    reached = set(log.read_text().splitlines())
    for part in PARTS:
        if part.endswith("/"):
            print(f"| lines of {part} | {sum(line.startswith(part) for line in reached)} |")
            continue
        code = compile((package / part).read_text(), part, "exec")
        lines = {f"{part}:{line}" for line in lines_in_functions(code)}
        print(f"| lines of {part} | {len(lines & reached)} of {len(lines)}, {len(lines & reached) / len(lines):.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to the benchmark hour.")
    parser.add_argument("--torch", required=True)
    options, rest = parser.parse_known_args()
    with tempfile.NamedTemporaryFile() as log:
        environment = os.environ | {"PYTHONPATH": str(ROOT / "bench" / "line_log"), "LINE_LOG": log.name}
        command = ["python", str(ROOT / "bench" / "hour.py"), *rest, "--torch", options.torch]
        subprocess.run(command, env=environment, check=True)
        print_counts(Path(log.name), options.torch)


if __name__ == "__main__":
    main()
