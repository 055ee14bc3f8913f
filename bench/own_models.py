"""Triages five models that have a bug in one layer, and fuzzes around the healthy ones. It needs `transformers`."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import termios
import time
from typing import Any

from harness import ROOT, children_seconds, command_for, cpu_seconds, print_heading, print_row, tensift

FOLDER = ROOT / "bench" / "models"
SCRIPT = FOLDER / "planted.py"
WRONG_LINE = f"{FOLDER / 'pooled.py'}:12"


def seconds_to_compile(name: str) -> float:
    before = children_seconds()
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"TORCHINDUCTOR_CACHE_DIR": cache}
        subprocess.run([sys.executable, SCRIPT, name, "bug"], env=environment, check=True, capture_output=True)
    return children_seconds() - before


def timed_triage(name: str, workdir: str) -> tuple[Any, float, float]:
    """With the CPU seconds before the workaround is proved, and in all. Only a terminal is told of each step."""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    command = command_for("triage", SCRIPT, "--jobs", 1, "--workdir", workdir, "--", name, "bug")
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        at_proof = []
        # Reading fails once the terminal has no writer left.
        with open(screen) as lines, contextlib.suppress(OSError):
            for line in lines:
                if "proving a workaround" in line:
                    at_proof.append(cpu_seconds(process.pid))
        total = cpu_seconds(process.pid)
        return json.loads(process.communicate()[0]), min(at_proof, default=total), total


def triage(name: str) -> list[object]:
    plain = seconds_to_compile(name)
    with tempfile.TemporaryDirectory() as workdir:
        bug, seconds, total = timed_triage(name, workdir)
    is_right = WRONG_LINE in bug.get("source", ()) and bug.get("repro_fails", False)
    costs = [f"{seconds:.0f}", f"{seconds / plain:.1f}", f"{total / plain:.1f}"]
    return ["yes" if is_right else bug["verdict"], bug.get("workaround"), *costs]


def seconds_to_find(name: str, limit: float) -> str:
    with tempfile.TemporaryDirectory() as workdir:
        campaign = ["--backend", "late_fusion:backend", "--jobs", 1, "--seed", 1, "--workdir", workdir]
        command = command_for("fuzz", "--from", SCRIPT, *campaign, "--", name)
        with subprocess.Popen(command, cwd=FOLDER, stdout=subprocess.DEVNULL) as process:
            is_found, seconds = False, 0.0
            while process.poll() is None and not is_found and seconds < limit:
                time.sleep(2)
                is_found = any(bug.get("source") for bug in tensift("list", "--workdir", workdir))
                seconds = cpu_seconds(process.pid)
            process.send_signal(signal.SIGINT)
    return f"{seconds:.0f}" if is_found else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["llama", "gpt2", "bert", "qwen2", "gpt_neox"])
    parser.add_argument("--only", choices=["triage", "from"])
    options = parser.parse_args()
    costs = ["CPU seconds", "times one compile", "with the proof"]
    print_heading("model", "right line", "workaround", *costs, "CPU seconds for --from")
    for name in options.names:
        triaged = [""] * 5 if options.only == "from" else triage(name)
        print_row(name, *triaged, "" if options.only == "triage" else seconds_to_find(name, 300))


if __name__ == "__main__":
    main()
