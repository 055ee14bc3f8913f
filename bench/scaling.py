"""Compares the rate of one job and of two on an idle machine."""

import argparse
import tempfile

from harness import print_heading, print_row, tensift


def rate(target: str, jobs: int, duration: str) -> float:
    with tempfile.TemporaryDirectory() as workdir:
        campaign = ["--target", target, "--jobs", jobs, "--time", duration, "--seed", 1]
        summary = tensift("fuzz", *campaign, "--workdir", workdir)
    return float(summary["executions"][target] / summary["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["builtin", "torch"])
    parser.add_argument("--time", default="3m")
    options = parser.parse_args()
    print_heading("target", "programs a second, one job", "two jobs", "ratio")
    for target in options.targets:
        one, two = (rate(target, jobs, options.time) for jobs in (1, 2))
        print_row(target, f"{one:.1f}", f"{two:.1f}", f"{two / one:.2f}")


if __name__ == "__main__":
    main()
