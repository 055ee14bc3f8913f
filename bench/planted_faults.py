"""Fuzzes builtin from an empty corpus with each planted fault, on one core, and says how soon the fault is stored."""

import argparse
import json
import math
import signal
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

from harness import command_for, interrupt_after, print_heading, print_row, tensift


def seconds_to_find(fault: dict[str, str], seed: int, limit: float, flags: list[str]) -> float:
    """CPU seconds of the whole command: start-up, fuzzing, confirming and minimizing."""
    with tempfile.TemporaryDirectory() as workdir:
        campaign = ["--target", "builtin", "--fault", fault["name"], "--no-seeds", "--jobs", 1, "--seed", seed, *flags]
        command = command_for("fuzz", *campaign, "--workdir", workdir)

        def is_found(bugs: list[dict[str, str]]) -> bool:
            return any(bug.get("stage") == fault["pass"] for bug in bugs)

        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            interrupt_after(process, limit)
            for line in process.stderr or []:
                if line.startswith("New bug") and is_found(tensift("list", "--workdir", workdir)):
                    process.send_signal(signal.SIGINT)
                    break
            summary = json.loads(process.communicate()[0])
    return float(summary["cpu_seconds"]) if is_found(summary["bugs"]) else math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help="default: all of them")
    parser.add_argument("--limit", type=float, default=600, help="CPU seconds for one campaign")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--no-guidance", action="store_true")
    parser.add_argument("--jobs", type=int, default=1, help="campaigns at a time")
    options = parser.parse_args()
    flags = ["--no-guidance"] if options.no_guidance else []
    faults = [fault for fault in tensift("faults") if fault["name"] in options.faults or not options.faults]
    print_heading("fault", "median", "worst", "CPU seconds by seed")
    everything = []
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [
            [pool.submit(seconds_to_find, fault, seed, options.limit, flags) for seed in options.seeds]
            for fault in faults
        ]
        for fault, of_fault in zip(faults, runs, strict=True):
            times = [run.result() for run in of_fault]
            everything += times
            listed = ", ".join(f"{time:.0f}" for time in times)
            print_row(fault["name"], f"{statistics.median(times):.1f}", f"{max(times):.1f}", listed)
    print_row("all", f"{statistics.median(everything):.1f}", f"{max(everything):.1f}", "")


if __name__ == "__main__":
    main()
