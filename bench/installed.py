"""Runs each target with an installed tensift, in an empty folder and with no environment active."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import print_heading, print_row

TARGETS = ("builtin", "torch", "triton", "export", "aoti", "onnx")


def verdicts_of(program: Path, target: str, cache: str) -> str:
    environment = {"PATH": os.defpath, "TENSIFT_CACHE": cache}
    environment |= {name: value for name, value in os.environ.items() if name == "HOME" or name.startswith("PIP_")}
    command = [str(program), "fuzz", "--json", "--target", target, "--no-seeds", "--runs=8", "--seed=1", "--jobs=1"]
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1):
        return f"exit status {result.returncode}: {result.stderr.strip()}"
    verdicts = json.loads(result.stdout)["verdicts"][target]
    return ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items() if count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the installed tensift")
    program = parser.parse_args().program.absolute()
    print_heading("target", "verdicts")
    with tempfile.TemporaryDirectory() as cache:
        for target in TARGETS:
            print_row(target, verdicts_of(program, target, cache))


if __name__ == "__main__":
    main()
