"""Runs tensift and then NNSmith on one core and one PyTorch, and plots the lines of Inductor and the findings of each.

Findings are kept in --out to be read: only that tells which are true, and which share a cause.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import plot
from harness import ROOT, command_for, cpu_seconds, print_heading, print_row, tensift

POLL_SECONDS = 10
# Seconds after which it would stop by itself.
NEVER = 10**7
# Its first start draws random shapes, and some trip its own assertions.
FIRST_START_TRIES = 3

Points = list[tuple[float, int]]


def watch(
    commands: Callable[[int], list[str]], folder: Path, limit: float, findings: Callable[[], set[str]]
) -> tuple[Points, Points]:
    """A fuzzer that dies with its target is started again."""
    folder.mkdir(parents=True)
    log = folder / "lines.log"
    log.touch()
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "bench" / "line_log"),
        "LINE_LOG": str(log),
        "OMP_NUM_THREADS": "1",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(folder / "kernels"),
    }
    lines: Points = [(0, 0)]
    found: Points = [(0, 0)]
    while (spent := 60 * lines[-1][0]) < limit:
        with (
            (folder / "output.log").open("a") as output,
            subprocess.Popen(
                commands(len(lines)), cwd=folder, env=environment, stdout=output, stderr=output
            ) as process,
        ):
            while process.poll() is None and 60 * lines[-1][0] < limit:
                time.sleep(POLL_SECONDS)
                minutes = (spent + cpu_seconds(process.pid)) / 60
                lines.append((minutes, len({x for x in log.read_text().splitlines() if x.startswith("_inductor/")})))
                found.append((minutes, len(findings())))
            process.send_signal(signal.SIGINT)
        if lines[-1][1] == 0:
            raise SystemExit(f"it has compiled nothing; see {folder / 'output.log'}")
    return lines, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "nnsmith", type=Path, help="an environment that has NNSmith, with PyTorch on Python 3.12 or later"
    )
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    python = options.nnsmith.absolute() / "bin" / "python"
    ours, theirs = options.out.absolute() / "tensift", options.out.absolute() / "nnsmith"

    def our_command(attempt: int) -> list[str]:
        campaign = ["--target", "torch", "--python", python, "--no-seeds", "--jobs", 1]
        return command_for("fuzz", *campaign, "--seed", options.seed + attempt, "--workdir", ours / "work")

    def their_command(attempt: int) -> list[str]:
        settings = ["model.type=torch", "backend.type=pt2", f"fuzz.time={NEVER}", f"fuzz.seed={options.seed + attempt}"]
        return [str(python), "-m", "nnsmith.cli.fuzz", *settings, f"fuzz.root={theirs / f'reports-{attempt}'}"]

    def prepare_nnsmith() -> None:
        """Its first start compiles each operator at each dtype, and drops what fails. Eager is quick and keeps all."""
        settings = ["model.type=torch", "backend.type=pt2 backend@eager", "fuzz.time=1", "fuzz.root=first-start"]
        command = [str(python), "-m", "nnsmith.cli.fuzz", *settings]
        for _ in range(FIRST_START_TRIES):
            shutil.rmtree(options.out / "first-start", ignore_errors=True)
            result = subprocess.run(command, cwd=options.out, capture_output=True, text=True, check=False)
            if result.returncode == 0:
                return
        raise SystemExit(f"NNSmith does not start:\n{result.stderr}")

    def our_findings() -> set[str]:
        bugs = tensift("list", "--workdir", ours / "work")
        return {bug["signature"] for bug in bugs if bug.get("kind") not in ("strides", "swallowed-error")}

    def their_findings() -> set[str]:
        """By the last line of an error that names an exception, without its numbers."""
        errors = [re.findall(r"^\S*Error.*", log.read_text(), re.MULTILINE) for log in theirs.glob("*/*/err.log")]
        return {re.sub(r"\d+", "*", lines[-1]) if lines else "" for lines in errors}

    options.out.mkdir(parents=True)
    os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    prepare_nnsmith()
    limit = 60 * options.minutes
    results = {
        "tensift": watch(our_command, ours, limit, our_findings),
        "NNSmith": watch(their_command, theirs, limit, their_findings),
    }
    titles = ("lines of torch/_inductor", "distinct findings")
    panels = {title: {name: both[index] for name, both in results.items()} for index, title in enumerate(titles)}
    (options.out / "over_time.svg").write_text(plot.side_by_side(panels))
    print_heading("fuzzer", *titles)
    for name, (lines, found) in results.items():
        print_row(name, lines[-1][1], found[-1][1])


if __name__ == "__main__":
    main()
