"""Says how often the suspects of a bug are where its fix is: on real bugs, or on the planted faults of builtin."""

import argparse
import csv
import re
import tempfile
from collections.abc import Iterator
from typing import Any

from harness import ROOT, print_heading, print_row, tensift, timed_tensift

# The start of a function or a method, as clang-format leaves it.
DEFINITION = re.compile(r"^ {0,2}(?!if|for|while|return)[\w:<>&* ,]+[ :](\w+)\([^;{]*\)[ a-z]* \{", re.MULTILINE)

Places = set[tuple[str, str]]


def real_bugs(name: str) -> Iterator[tuple[str, list[str], Places]]:
    with (ROOT / "bench" / "suspects" / f"{name}.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            places = {(file, function) for file, _, function in (x.partition(":") for x in row["fix"].split(","))}
            command = "minimize" if row["case"].endswith(".graph") else "triage"
            yield row["case"], [command, str(ROOT / row["case"]), "--torch", row["torch"]], places


def planted_faults() -> Iterator[tuple[str, list[str], Places]]:
    sources = {path: path.read_text() for path in (ROOT / "compiler").rglob("*.cpp") if path.name != "faults.cpp"}
    for name in (fault["name"] for fault in tensift("faults")):
        word = "Fault::" + name.title().replace("-", "")
        places = {
            (str(path.relative_to(ROOT)), DEFINITION.findall(text[: text.index(word)])[-1])
            for path, text in sources.items()
            if word in text
        }
        yield name, ["minimize", str(ROOT / "tests/data/faults" / f"{name}.graph"), "--fault", name], places


def is_at(suspect: dict[str, Any], places: Places) -> bool:
    """A nested function is a part of the one that holds it."""
    own = suspect["function"] + "."
    return any(file == suspect["file"] and name and own.startswith(name + ".") for file, name in places)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", choices=["open", "aside", "builtin"], help="of those kept aside, only totals are shown")
    options = parser.parse_args()
    print_heading("bug", "first suspect", "in the file", "rank of the function", "CPU seconds")
    results = []
    for name, arguments, places in planted_faults() if options.bugs == "builtin" else real_bugs(options.bugs):
        with tempfile.TemporaryDirectory() as workdir:
            bug, seconds = timed_tensift(*arguments, "--jobs", 1, "--workdir", workdir)
        suspects = bug.get("suspects", [])
        has_file = any(suspect["file"] == file for suspect in suspects[:1] for file, _ in places)
        rank = next((rank for rank, suspect in enumerate(suspects, 1) if is_at(suspect, places)), 0)
        results.append((has_file, rank > 0, rank == 1))
        if options.bugs != "aside":
            first = "{file}:{function}".format(**suspects[0]) if suspects else "none"
            print_row(name, first, "yes" if has_file else "no", rank or "", round(seconds))
    files, among, firsts = map(sum, zip(*results, strict=True))
    print(f"\nOf {len(results)}: the file first in {files}; the function among five in {among}, and first in {firsts}")


if __name__ == "__main__":
    main()
