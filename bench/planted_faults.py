"""Fuzzes builtin blind with each planted fault, on one core, and says how soon and how well it was found."""

import argparse
import tempfile
import time
from datetime import datetime

from harness import print_heading, print_row, tensift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="1m")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    print_heading("fault", "seed", "stored within (s)", "entries", "operators", "hits", "bugs of eager")
    for fault in tensift("faults"):
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as workdir:
                start = time.time()
                campaign = ["--target", "builtin", "--fault", fault["name"], "--no-seeds", "--jobs", 1, "--seed", seed]
                found = tensift("fuzz", *campaign, "--time", options.time, "--workdir", workdir)["bugs"]
            bugs = [bug for bug in found if bug.get("stage") != "eager"]
            # The store rounds its times down to seconds.
            delays = [
                datetime.fromisoformat(bug["first_seen"].replace("Z", "+00:00")).timestamp() + 1 - start for bug in bugs
            ]
            sizes, hits = [bug["ops_after"] for bug in bugs], [bug["hits"] for bug in bugs]
            delay = f"{min(delays):.0f}" if bugs else "never"
            print_row(fault["name"], seed, delay, len(bugs), sizes, hits, len(found) - len(bugs))


if __name__ == "__main__":
    main()
