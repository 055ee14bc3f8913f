"""Writes the tables of docs/known-bugs.md anew, from the comments of the files in corpus/known."""

import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/known-bugs.md"
HEAD = "| program | kind | what goes wrong | reported |\n|---|---|---|---|\n"


def section_of(file: Path, target: str) -> str:
    if target:
        return "Triton" if target == "triton" else "Export, AOTInductor and ONNX"
    return "Scripts" if file.suffix == ".py" else "Graphs"


def with_tables(page: str) -> str:
    rows: dict[str, str] = defaultdict(str)
    for file in sorted(ROOT.glob("corpus/known/*"), key=lambda file: file.stem):
        said = dict(reversed(re.findall(r"^# (\w+): (.*)", file.read_text(), re.MULTILINE)))
        kind = re.sub(r"^mismatch \((.*)\)| .*", r"\1", said["symptom"])
        report = f"[yes]({said['report']})" if "report" in said else ""
        link = f"[{file.stem}](../corpus/known/{file.name})"
        rows[section_of(file, said.get("target", ""))] += f"| {link} | {kind} | {said['title']} | {report} |\n"
    table = re.compile(r"^(## (.*)\n(?:[^|#\n].*\n|\n)*)(?:\|.*\n)+", re.MULTILINE)
    return table.sub(lambda found: found[1] + HEAD + rows[found[2]], page)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text()))
