"""Plants the faults that need four operators or more, all at once, and counts those that a blind campaign stores."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import command_for, interrupt_after, print_heading, print_row, tensift

DEEP_PASS = "combine"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as --no-guidance, go to fuzz.")
    parser.add_argument("--minutes", type=float, default=5, help="of CPU time, for one campaign")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--out", type=Path, help="keep the work folders here")
    options, rest = parser.parse_known_args()
    names = [fault["name"] for fault in tensift("faults") if fault["pass"] == DEEP_PASS]
    faults = [f"--fault={name}" for name in names]
    print_heading("seed", "programs", f"found, of {len(names)}", "with the operators of each repro")
    counts = []
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            campaign = ["--target", "builtin", *faults, "--no-seeds", "--jobs", 1, "--seed", seed]
            command = command_for("fuzz", *campaign, *rest, "--workdir", (options.out or Path(scratch)) / str(seed))
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                interrupt_after(process, options.minutes * 60)
                summary = json.loads(process.communicate()[0])
        # Each rewrite is named as its fault.
        found = {name: bug["ops_after"] for name in names for bug in summary["bugs"] if bug["signature"].endswith(name)}
        counts.append(len(found))
        listed = ", ".join(f"{name} {operators}" for name, operators in found.items())
        print_row(seed, summary["executions"]["builtin"], len(found), listed)
    print_row("median", "", statistics.median(counts), "")


if __name__ == "__main__":
    main()
