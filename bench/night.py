"""Fuzzes both targets with one job each, and prints rate, memory and disk for each quarter of the time."""

import argparse
import contextlib
import json
import sqlite3
import statistics
from pathlib import Path

from harness import print_heading, print_row, tensift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("--time", default="2h")
    options = parser.parse_args()
    tensift("fuzz", "--time", options.time, "--jobs", 2, "--seed", 1, "--workdir", options.workdir)
    with contextlib.closing(sqlite3.connect(options.workdir / "tensift.db")) as store:
        records = [json.loads(record) for (record,) in store.execute("SELECT record FROM campaigns")]
    samples = max(records, key=lambda record: record["started"])["samples"]
    length = samples[-1]["seconds"] / 4
    print_heading("quarter", "builtin, programs a second", "torch", "mean MB of all processes", "most MB on disk")
    for quarter in range(4):
        part = [sample for sample in samples if quarter <= sample["seconds"] / length <= quarter + 1]
        first, last = part[0], part[-1]
        rates = [
            (last["executions"][target] - first["executions"].get(target, 0)) / (last["seconds"] - first["seconds"])
            for target in ("builtin", "torch")
        ]
        memory = statistics.mean(sample["memory"] for sample in part) / 2**20
        disk = max(sample["disk"] for sample in part) / 2**20
        print_row(quarter + 1, f"{rates[0]:.0f}", f"{rates[1]:.2f}", f"{memory:.0f}", f"{disk:.0f}")


if __name__ == "__main__":
    main()
