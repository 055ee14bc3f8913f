"""Fuzzes builtin with all faults on, and finds for each stored bug the one fault that gives its signature."""

import argparse
import statistics
import tempfile
from typing import Any

from harness import print_heading, print_row, tensift


def fault_behind(bug: dict[str, Any], faults: list[dict[str, str]]) -> str:
    # Every fault may be tried; the likely ones only go first.
    for fault in sorted(faults, key=lambda fault: fault["pass"] != bug["stage"]):
        if tensift("run", bug["graph"], "--fault", fault["name"])["signature"] == bug["signature"]:
            return fault["name"]
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="5m")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    faults = tensift("faults")
    with tempfile.TemporaryDirectory() as workdir:
        campaign = ["--target", "builtin", "--fault", "all", "--no-seeds", "--jobs", 1, "--seed", options.seed]
        found = tensift("fuzz", *campaign, "--time", options.time, "--workdir", workdir)["bugs"]
        bugs = [(fault_behind(bug, faults), bug) for bug in found if bug["stage"] != "eager"]

    print_heading("fault", "pass", "entries", "operators", "bisect names")
    for fault in [*faults, {"name": "", "pass": ""}]:
        own = [bug for name, bug in bugs if name == fault["name"]]
        named = [f"{bug.get('first_stage')} {bug.get('culprit', '')}".strip() for bug in own]
        sizes = [str(bug["ops_after"]) for bug in own]
        print_row(fault["name"] or "no single one", fault["pass"], len(own), ", ".join(sizes), ", ".join(named))
    passes = {fault["name"]: fault["pass"] for fault in faults}
    seen = {name for name, _ in bugs if name}
    right = sum(bug.get("first_stage") == passes.get(name) for name, bug in bugs)
    print(f"\n{len(seen)} of {len(faults)} faults in {len(bugs)} entries ({len(bugs) / max(len(seen), 1):.2f} a fault)")
    print(f"median repro: {statistics.median(bug['ops_after'] for _, bug in bugs)} operators; right pass: {right}")


if __name__ == "__main__":
    main()
