"""Stores the planted faults and a toy vendor's three bugs in one work folder, and counts the entries."""

import os
import tempfile
from collections import Counter

from harness import ROOT, print_heading, print_row, tensift

VENDORS = ROOT / "tests/data/vendors"


def main() -> None:
    os.environ["PYTHONPATH"] = str(VENDORS)
    faults = sorted(ROOT.glob("tests/data/faults/*.graph"))
    cases = [("planted faults", graph, "--fault", graph.stem) for graph in faults]
    cases += [("acme", graph, "--backend", "acme:backend") for graph in sorted(VENDORS.glob("*.graph"))]
    with tempfile.TemporaryDirectory() as folder:
        findings = [tensift("minimize", *case[1:], "--workdir", folder) for case in cases]
        entries = tensift("list", "--workdir", folder)
    entry_of = {own: entry["id"] for entry in entries for own in (entry["id"], *entry.get("same_cause", ()))}
    found = [(case[0], entry_of[bug["id"]]) for case, bug in zip(cases, findings, strict=True) if "id" in bug]
    sharers = Counter(entry for _, entry in found)
    print_heading("bugs", "graphs", "that fail here", "with an entry of their own")
    for group, graphs in Counter(case[0] for case in cases).items():
        own = [entry for name, entry in found if name == group]
        print_row(group, graphs, len(own), sum(sharers[entry] == 1 for entry in own))
    print("\nOther entries:", [entry["signature"] for entry in entries if entry["id"] not in sharers])


if __name__ == "__main__":
    main()
