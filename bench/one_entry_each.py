"""Stores the known bugs, the planted faults and a vendor's three bugs in one work folder, and counts the entries."""

import argparse
import os
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT, print_heading, print_row, tensift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("acme", type=Path, help="the folder of acme.py, a backend with three wrong rewrites")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--workdir", help="default: a temporary one")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(options.acme.resolve())
    faults = sorted(ROOT.glob("tests/data/faults/*.graph"))
    cases = [("planted faults", graph, "--fault", graph.stem) for graph in faults]
    cases += [("acme", graph, "--backend", "acme:backend") for graph in sorted(ROOT.glob("bench/acme/*.graph"))]
    cases += [("known bugs", graph, "--target", "torch") for graph in sorted(ROOT.glob("corpus/known/*.graph"))]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = ("--workdir", options.workdir or scratch)
        findings = list(pool.map(lambda case: tensift("minimize", *case[1:], *folder), cases))
        entries = tensift("list", *folder)
    entry_of = {own: entry["id"] for entry in entries for own in (entry["id"], *entry.get("same_cause", ()))}
    found = [(case, finding) for case, finding in zip(cases, findings, strict=True) if "id" in finding]
    sharers = Counter(entry_of[finding["id"]] for _, finding in found)
    print_heading("bugs", "graphs", "that fail here", "with an entry of their own", "recognised as that known bug")
    for group in dict.fromkeys(case[0] for case in cases):
        own = [(case, finding) for case, finding in found if case[0] == group]
        print_row(
            group,
            sum(case[0] == group for case in cases),
            len(own),
            sum(sharers[entry_of[finding["id"]]] == 1 for _, finding in own),
            sum(finding.get("known_as") == case[1].stem for case, finding in own),
        )
    print("\nOther entries:", [entry["signature"] for entry in entries if entry["id"] not in sharers])


if __name__ == "__main__":
    main()
