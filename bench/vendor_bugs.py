"""Fuzzes two toy backends blind, and counts which of their planted bugs are stored.

tests/data/vendors has planted_chains.py, whose CHAINS are wrong fusions of three operators, and acme.py, whose wrong
rewrites can be named in OFF. A bug counts if a stored repro fails with that bug alone, and passes with none.
"""

import argparse
import contextlib
import importlib
import io
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from unittest import mock

import torch
from harness import ROOT, command_for, interrupt_after, print_heading, print_row

ACME_BUGS = "ABC"


def bugs_shown(backend: ModuleType, repros: list[Path]) -> dict[str, bool]:
    alone: dict[str, list[object]]
    if backend.__name__ == "acme":
        switch, none = "OFF", list(ACME_BUGS)
        alone = {bug: list(ACME_BUGS.replace(bug, "")) for bug in ACME_BUGS}
    else:
        switch, none = "CHAINS", []
        alone = {" ".join(chain): [chain] for chain in backend.CHAINS}

    def failing(setting: Sequence[object], among: list[Path]) -> list[Path]:
        with mock.patch.object(backend, switch, setting):
            return list(filter(fails, among))

    of_pytorch = failing(none, repros)
    planted = [repro for repro in repros if repro not in of_pytorch]
    return {bug: bool(failing(setting, planted)) for bug, setting in alone.items()}


def fails(repro: Path) -> bool:
    torch._dynamo.reset()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            runpy.run_path(str(repro), run_name="__main__")
    except Exception:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backends", nargs="+", default=["planted_chains", "acme"])
    parser.add_argument("--minutes", type=float, default=20, help="of CPU time, for one campaign")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--out", type=Path, help="keep the work folders here")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(ROOT / "tests/data/vendors")
    sys.path.insert(0, os.environ["PYTHONPATH"])
    print_heading("backend", "seed", "programs", "entries", "bugs found", "missed")
    for name in options.backends:
        counts = []
        for seed in options.seeds:
            os.environ["PLANTED_SEED"] = str(seed)
            with tempfile.TemporaryDirectory() as scratch:
                workdir = (options.out or Path(scratch)) / f"{name}-{seed}"
                campaign = ["--target", "torch", "--backend", f"{name}:backend", "--no-seeds", "--jobs", 1]
                command = command_for("fuzz", *campaign, "--seed", seed, "--workdir", workdir)
                with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
                    interrupt_after(process, options.minutes * 60)
                    summary = json.loads(process.communicate()[0])
                repros = [Path(bug["repro"]) for bug in summary["bugs"] if bug.get("stage") != "eager"]
                found = bugs_shown(importlib.reload(importlib.import_module(name)), repros)
            counts.append(sum(found.values()))
            missed = ", ".join(bug for bug, is_found in found.items() if not is_found)
            print_row(name, seed, summary["executions"]["torch"], len(repros), f"{counts[-1]} of {len(found)}", missed)
        print_row(name, "median", "", "", statistics.median(counts), "")


if __name__ == "__main__":
    main()
