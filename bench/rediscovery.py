"""Fuzzes old releases with no seeds, on one core, and says how soon each reference bug is stored."""

import argparse
import math
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import ROOT, command_for, cpu_seconds, print_heading, print_row, tensift

REFERENCE_BUGS = {
    "2.9.1": ["permute_index_fill", "sparse_round_trip", "unfold_attention_roll"],
    "2.12.1": ["custom_out_variant_dynamic"],
}
POLL_SECONDS = 5


def seconds_to_find(release: str, signatures: set[str], seed: int, limit: float, out: Path | None) -> dict[str, float]:
    """A crash's signature names its assertion, whatever chain of operators leads there."""
    found: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        workdir = (out or Path(scratch)) / f"{release}-{seed}"
        campaign = ["--target", "torch", "--torch", release, "--no-seeds", "--jobs", 1, "--seed", seed]
        command = command_for("fuzz", *campaign, "--workdir", workdir)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and len(found) < len(signatures) and cpu_seconds(process.pid) < limit:
                time.sleep(POLL_SECONDS)
                for bug in tensift("list", "--workdir", workdir):
                    if bug["signature"] in signatures:
                        found.setdefault(bug["signature"], cpu_seconds(process.pid))
            process.send_signal(signal.SIGINT)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", default=list(REFERENCE_BUGS))
    parser.add_argument("--limit", type=float, default=600, help="CPU seconds for one campaign")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--out", type=Path, help="keep the work folders here")
    options = parser.parse_args()
    print_heading("bug", "release", "median", "CPU seconds by seed")
    for release in options.releases:
        signatures = {
            name: tensift("run", ROOT / "examples" / f"{name}.graph", "--torch", release)["signature"]
            for name in REFERENCE_BUGS[release]
        }
        runs = [
            seconds_to_find(release, set(signatures.values()), seed, options.limit, options.out)
            for seed in options.seeds
        ]
        for name, signature in signatures.items():
            times = [run.get(signature, math.inf) for run in runs]
            print_row(name, release, f"{statistics.median(times):.0f}", ", ".join(f"{one:.0f}" for one in times))


if __name__ == "__main__":
    main()
