"""Triages every case of a folder on the releases that its expected.tsv names, and runs each repro on all of them.

A folder without such a table holds scripts that are no bugs.
So does a subfolder twins, each for the release of its case.
"""

import argparse
import csv
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from harness import print_heading, print_row, python_of, timed_tensift

BUGS = ("crash", "mismatch")
VERDICT_BY_SYMPTOM = {"crash": "crash", "process-death": "crash"}


class Case(NamedTuple):
    path: Path
    verdict: str
    bug_on: list[str]
    no_bug_on: list[str]


def cases_in(folder: Path, newest: str) -> list[Case]:
    table = folder / "expected.tsv"
    if not table.exists():
        return [Case(path, "", [], [newest]) for path in sorted(folder.glob("*.py"))]

    def releases(cell: str) -> list[str]:
        return [] if cell == "-" else cell.split(",")

    cases = [
        Case(
            folder / row["script"],
            VERDICT_BY_SYMPTOM.get(row["symptom"], "mismatch"),
            releases(row["bug_on"]),
            releases(row["no_bug_on"]),
        )
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    ]
    twins = [Case(folder / "twins" / case.path.name, "", [], case.bug_on[:1]) for case in cases]
    return cases + [twin for twin in twins if twin.path.exists()]


def exits_with_zero(repro: str, release: str) -> bool:
    python = python_of(release)
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run([python, repro], env=os.environ | {"PATH": path}, capture_output=True).returncode == 0


def measure(case: Case, folder: Path, quick: bool) -> list[object]:
    faults, findings, seconds = [], [], []
    # With a table, a fixed release is asked through the repro, but for the founding and the pasted cases.
    fixed = [] if case.bug_on and (quick or case.path.parent.name == "bugs") else case.no_bug_on
    for release in [*case.bug_on[: 1 if quick else None], *fixed]:
        workdir = folder / case.path.parent.name / case.path.stem / release
        finding, cost = timed_tensift("triage", case.path, "--torch", release, "--workdir", workdir)
        seconds.append(cost)
        findings.append(finding)
        if release in case.bug_on and not (finding["verdict"] == case.verdict and finding.get("repro_fails")):
            faults.append(f"{finding['verdict']} on {release}, repro fails: {finding.get('repro_fails')}")
        if release not in case.bug_on and finding["verdict"] in BUGS:
            faults.append(f"{finding['verdict']} on {release}")
    first = findings[0]
    name = f"{case.path.parent.name}/{case.path.stem}"
    verdict = first["verdict"] + (f" ({first['kind']})" if "kind" in first else "")
    if "repro" not in first:
        return [name, verdict, "", "", "", f"{seconds[0]:.0f}", "; ".join(faults) or "yes"]
    faults += [
        f"repro fails on {release}" for release in case.no_bug_on if not exits_with_zero(first["repro"], release)
    ]
    size = f"{first['ops_before']} to {first['ops_after']}" + ("" if "graph" in first else ", script")
    lines = len(Path(first["repro"]).read_text().splitlines())
    stage = first.get("first_stage", "") + (f" ({first['culprit']})" if "culprit" in first else "")
    return [name, verdict, stage, size, lines, f"{seconds[0]:.0f}", "; ".join(faults) or "yes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="cases whose names hold one of these words")
    parser.add_argument("--quick", action="store_true", help="triage on the first failing release alone")
    parser.add_argument("--newest", default="2.14.1", help="the release for scripts that are no bugs")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the results")
    options = parser.parse_args()
    cases = [case for folder in options.folders for case in cases_in(folder, options.newest)]
    cases = [case for case in cases if any(word in case.path.name for word in options.only)]
    print_heading("case", "verdict", "first stage", "operators", "lines of repro", "CPU seconds", "as expected")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        for row in pool.map(lambda case: measure(case, options.keep or Path(scratch), options.quick), cases):
            print_row(*row)


if __name__ == "__main__":
    main()
