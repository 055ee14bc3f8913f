"""Joins the code cells of a Jupyter notebook into a script."""

import re
from typing import Any

from nbformat import from_dict
from nbformat.reader import NotJSONError, parse_json
from nbformat.v4.rwbase import rejoin_lines

from .parsing import is_future_import, parse
from .program import Program
from .statements import is_remark
from .text import with_plain_characters, with_straight_quotes

START = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
# After any other cell magic, the cell is in another language.
PYTHON_CELL_MAGIC = re.compile(r"%%(?:time|timeit|capture|prun|python3?)\b|%%(?:write)?file .*\.py\s*$")
TIMED = re.compile(r"^(\s*)%time(?:it)? +(?:-[nr] ?\d+ +)*(?=\w)")
MAGIC = re.compile(r"(\s*)(?:!(?!=)|%[A-Za-z%]|\w+ ?= ?[!%]|\?|[\w.]+\?{1,2}\s*$|(?:pip|conda) install )")


def is_notebook(text: str) -> bool:
    return START.match(text) is not None


def cleaned(text: str) -> str:
    # JSON can spell half of a surrogate pair, which cannot be written out again.
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")


def printed_by(output: dict[str, Any]) -> str:
    if output["output_type"] != "error":
        return str(output.get("text") or output.get("data", {}).get("text/plain", ""))
    trace, name = "\n".join(output["traceback"]), output["ename"]
    return trace if name and trace.count(name) > 1 else f"{trace}\n{name}: {output['evalue']}"


def without_magic(line: str) -> str:
    line = TIMED.sub(r"\1", with_straight_quotes(with_plain_characters(line)))
    magic = MAGIC.match(line)
    # An indented one may be all that its block holds.
    return line if not magic else magic[1] + "pass" if magic[1] else ""


def code_of(cell: str, number: int) -> tuple[str, list[str]]:
    if parse(cell):
        return cell, []
    lines = cell.strip("\n").split("\n")
    if lines[0].startswith("%%") and not PYTHON_CELL_MAGIC.match(lines[0]):
        return "", [f"skipped cell {number}, which is not Python: {lines[0][:70]}"]
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    code = "\n".join(without_magic(line.removeprefix(margin)) for line in lines)
    if not parse(code):
        return "", [f"skipped cell {number}, which is not valid Python"]
    magics = [line.strip() for line in lines if MAGIC.match(line) and not TIMED.match(line)]
    return code, [f"skipped the notebook commands in cell {number}, such as: {magic[:70]}" for magic in magics[:1]]


def cells_of(text: str) -> list[tuple[bool, str, str]]:
    """For each, whether it is code, its text, and what it printed."""
    # Not nbformat.reads, which insists on metadata that a script has no use for.
    try:
        return [
            (
                cell.cell_type == "code",
                cleaned(cell.source),
                cleaned("\n".join(map(printed_by, cell.get("outputs", [])))),
            )
            for cell in rejoin_lines(from_dict(parse_json(text))).cells
        ]
    except (NotJSONError, RecursionError) as error:
        raise ValueError(f"the notebook is not valid JSON: {error.__cause__ or error}") from None
    except (KeyError, TypeError, AttributeError):
        raise ValueError("the notebook has no list of cells in format 4; save it again with Jupyter") from None


def read_notebook(text: str) -> Program:
    futures, pieces, notes, prose = [], [], [], []
    has_statement = False
    for number, (is_code, cell, printed) in enumerate(cells_of(text), 1):
        code, remarks = code_of(cell, number) if is_code else ("", [])
        notes += remarks
        kept = set(code.split("\n"))
        prose += [*(line for line in cell.split("\n") if line not in kept), printed]
        if not (tree := parse(code)) or not tree.body:
            continue
        has_statement = has_statement or not all(map(is_remark, tree.body))
        # Any cell may begin with one, but a script only at its top.
        end = max((node.end_lineno or 0 for node in tree.body if is_future_import(node)), default=0)
        lines = code.split("\n")
        futures += lines[:end]
        pieces.append("\n".join(lines[end:]).strip("\n"))
    source = "\n\n".join(filter(None, ["\n".join(futures), *pieces])) + "\n"
    return Program(source if has_statement else "", notes, "\n".join(prose))
