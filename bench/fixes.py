"""Has `fuzz --around` judge the incomplete fixes in bench/fixes/, and their complete twins."""

import argparse
import csv
import tempfile

from harness import ROOT, print_heading, print_row, timed_tensift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fuzz.")
    parser.add_argument("--match", default="", help="only the diffs whose names hold this")
    options, rest = parser.parse_known_args()
    folder = ROOT / "bench" / "fixes"
    with (folder / "index.tsv").open() as index:
        names = [row["name"] for row in csv.DictReader(index, delimiter="\t")]
    print_heading("diff", "called", "variants", "failed before", "pass now", "CPU seconds")
    for name, kind in ((name, kind) for kind in ("incomplete", "complete") for name in names):
        diff = folder / f"{name}.{kind}.diff"
        if options.match not in diff.name:
            continue
        with tempfile.TemporaryDirectory() as workdir:
            subject = ["--around", ROOT / "corpus" / "known" / f"{name}.graph", "--torch", "2.14.1", "--patch", diff]
            result, seconds = timed_tensift("fuzz", *subject, "--workdir", workdir, *rest)
        counts = (result["around"][key] for key in ("variants", "failed_before", "pass_now"))
        print_row(diff.name, result["fix"], *counts, round(seconds))


if __name__ == "__main__":
    main()
