"""Fuzzes both targets with one job each, and prints rate, memory and disk for each quarter of the time.

Rates are by CPU time, of which each job is taken to get half, so that other work on the machine does not show in them.
"""

import argparse
import contextlib
import json
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from harness import command_for, cpu_seconds, print_heading, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fuzz.")
    parser.add_argument("--workdir", type=Path, required=True)
    parser.add_argument("--time", default="2h")
    options, others = parser.parse_known_args()
    command = command_for("fuzz", "--time", options.time, "--jobs", 2, "--workdir", options.workdir, *others)
    spent: dict[float, float] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            spent[time.time()] = cpu_seconds(process.pid)
            time.sleep(2)
    if process.returncode != 0:
        raise SystemExit("the campaign has failed")
    with contextlib.closing(sqlite3.connect(options.workdir / "tensift.db")) as store:
        records = [json.loads(record) for (record,) in store.execute("SELECT record FROM campaigns")]
    record = max(records, key=lambda one: one["started"])

    def spent_by(seconds: float) -> float:
        return max((cpu for at, cpu in spent.items() if at <= record["started"] + seconds), default=0)

    length = record["samples"][-1]["seconds"] / 4
    print_heading("quarter", "CPU minutes", "builtin, programs a CPU second", "torch", "mean MB in all", "MB on disk")
    for quarter in range(4):
        part = [sample for sample in record["samples"] if quarter <= sample["seconds"] / length <= quarter + 1]
        first, last = part[0], part[-1]
        cpu = spent_by(last["seconds"]) - spent_by(first["seconds"])
        builtin, torch = (last["executions"][name] - first["executions"].get(name, 0) for name in ("builtin", "torch"))
        memory = statistics.mean(sample["memory"] for sample in part) / 2**20
        disk = max(sample["disk"] for sample in part) / 2**20
        rates = f"{2 * builtin / cpu:.0f}", f"{2 * torch / cpu:.2f}"
        print_row(quarter + 1, f"{cpu / 60:.0f}", *rates, f"{memory:.0f}", f"{disk:.0f}")


if __name__ == "__main__":
    main()
