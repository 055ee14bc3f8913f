"""Runs a suite of tests with and without --tensift, each with empty compiler caches, and compares results and time."""

import argparse
import os
import subprocess
import tempfile
from collections import Counter
from xml.etree import ElementTree

from harness import children_seconds, print_heading, print_row


def run(python: str, arguments: list[str]) -> tuple[dict[str, str], Counter[str], float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-m", "pytest", "-q", f"--junitxml={folder}/j", f"--tensift-workdir={folder}", *arguments]
        start = children_seconds()
        environment = os.environ | {"TORCHINDUCTOR_CACHE_DIR": f"{folder}/cache"}
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=False)
        seconds = children_seconds() - start
        tree = ElementTree.parse(f"{folder}/j")
    results = {
        f"{case.get('classname')}::{case.get('name')}": next(
            (part.tag for part in case if part.tag in ("failure", "error", "skipped")), "passed"
        )
        for case in tree.iter("testcase")
    }
    return results, Counter(x.get("value", "") for x in tree.iter("property") if x.get("name") == "tensift"), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("python", help="an interpreter that has the suite's packages, and tensift")
    options, rest = parser.parse_known_args()
    plain, _, plain_seconds = run(options.python, rest)
    judged, verdicts, seconds = run(options.python, ["--tensift", *rest])
    print_heading("", "results", "CPU seconds", "verdicts")
    print_row("plain", dict(Counter(plain.values())), round(plain_seconds), "")
    print_row("--tensift", dict(Counter(judged.values())), round(seconds), dict(verdicts))
    for test in (test for test in plain if plain[test] != judged.get(test)):
        print(f"{test}: {plain[test]}, and with --tensift {judged.get(test)}")


if __name__ == "__main__":
    main()
