"""Fuzzes builtin with no fault on one core, and prints the rate and the workers' memory over time."""

import argparse
import contextlib
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import command_for, cpu_seconds, descendants, print_heading, print_row

PAGE_BYTES = 4096


def resident_megabytes(pid: int) -> float:
    """That of the largest process below this one."""
    pages = [0]
    for process in descendants(pid):
        with contextlib.suppress(OSError):
            pages.append(int(Path(f"/proc/{process}/statm").read_text().split()[1]))
    return max(pages) * PAGE_BYTES / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workdir", help="default: a temporary one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        campaign = ["--target", "builtin", "--jobs", 1, "--seed", options.seed]
        command = command_for("fuzz", *campaign, "--workdir", options.workdir or scratch)
        print_heading("CPU minute", "MB of the largest process")
        with subprocess.Popen(command, stdout=output, text=True) as process:
            for sixth in range(1, 7):
                while process.poll() is None and cpu_seconds(process.pid) < sixth * options.minutes * 10:
                    time.sleep(1)
                print_row(f"{sixth * options.minutes / 6:.0f}", f"{resident_megabytes(process.pid):.0f}")
            process.send_signal(signal.SIGINT)
        output.seek(0)
        summary = json.load(output)
    programs = summary["executions"]["builtin"]
    print(
        f"\n{programs} programs, {programs / summary['cpu_seconds']:.0f} a CPU second: {summary['verdicts']['builtin']}"
    )
    print(f"{summary['coverage']['builtin']} edges, corpus {summary['corpus']['builtin']}")
    for bug in summary["bugs"]:
        print(bug["id"], bug["hits"], bug["signature"])


if __name__ == "__main__":
    main()
