"""Says which of the reported bugs in bench/recall/ some work folders hold, by triaging each into a copy of them."""

import argparse
import csv
import tempfile

from harness import ROOT, print_heading, print_row, tensift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdirs", nargs="+", help="of blind campaigns on that release")
    parser.add_argument("--torch", default="2.14.1")
    parser.add_argument("--aside", action="store_true", help="take the bugs that are kept aside, and only count them")
    parser.add_argument("--match", default="", help="only scripts whose names hold this")
    options = parser.parse_args()
    with (ROOT / "bench" / "recall" / ("aside" if options.aside else "open") / "index.tsv").open() as index:
        rows = csv.DictReader(index, delimiter="\t")
        scripts = [row["script"] for row in rows if options.torch in row["bug_on"] and options.match in row["script"]]
    print_heading("reported bug", "entry")
    found = 0
    with tempfile.TemporaryDirectory() as copy:
        entries = {bug["id"] for bug in tensift("merge", *options.workdirs, "--workdir", copy)["bugs"]}
        for script in scripts:
            result = tensift("triage", ROOT / script, "--torch", options.torch, "--jobs", 1, "--workdir", copy)
            entry = entries & {result.get("id"), result.get("duplicate_of")}
            found += bool(entry)
            if not options.aside:
                print_row(script, ", ".join(entry) or "missed")
    print_row("found", f"{found} of {len(scripts)}")


if __name__ == "__main__":
    main()
