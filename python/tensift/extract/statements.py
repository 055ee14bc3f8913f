"""Puts logical lines together into top-level statements, and those into runs that no other text interrupts."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..syntax.compiled import mentions_compiler
from ..syntax.names import Globals, globals_in
from .lines import PROSE, LogicalLine, Scanner
from .markdown import Line
from .parsing import parse
from .transcripts import indent_of

CLAUSES = ("elif", "else", "except", "finally")
HEADER = re.compile(r"\s*(?:def|class|if|elif|for|while|with)\b(.*)")
LABEL = re.compile(r"[A-Z][a-z]+")
MAX_STRAY_LINES = 3
TAB_SIZES = (4, 8, 2)


class Statement(NamedTuple):
    lines: list[Line]
    node: ast.stmt
    names: Globals
    text: str
    compiles: bool


def statement_of(lines: list[Line], nodes: list[ast.stmt]) -> Statement:
    names = globals_in(nodes)
    if len(nodes) > 1 or hasattr(nodes[0], "body"):
        names.read_at_once.difference_update(names.bound)
    return Statement(lines, nodes[0], names, "\n".join(line.text for line in lines), mentions_compiler(*nodes))


def is_remark(node: ast.stmt) -> bool:
    """Prose or output that happens to parse: "Steps", "Note: slow", "- relu(x)", "[1, 2]"."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None or (isinstance(node.target, ast.Name) and bool(LABEL.fullmatch(node.target.id)))
    if not isinstance(node, ast.Expr):
        return False
    is_bullet = isinstance(node.value, ast.UnaryOp | ast.Starred)
    return is_bullet or not any(isinstance(part, ast.Call) for part in ast.walk(node))


def margin_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


def dedented(parts: list[LogicalLine], tab_size: int | None) -> list[Line]:
    def spaced(text: str) -> str:
        return margin_of(text).expandtabs(tab_size) + text.lstrip() if tab_size else text

    margin = margin_of(spaced(parts[0].lines[0].text))
    return [
        line._replace(text=(line.text if index else spaced(line.text)).removeprefix(margin))
        for part in parts
        for index, line in enumerate(part.lines)
    ]


def assembled(parts: list[LogicalLine]) -> Statement | None:
    if len(parts) == 1 and (tree := parts[0].tree) and tree.body and isinstance(tree.body[0], ast.Assign | ast.Expr):
        lines = dedented(parts, None)
        if not any("await" in line.text or "yield" in line.text for line in lines):
            return statement_of(lines, tree.body)
    for tab_size in (None, *TAB_SIZES) if any("\t" in part.lines[0].text for part in parts) else (None,):
        lines = dedented(parts, tab_size)
        if (tree := parse("\n".join(line.text for line in lines))) and tree.body:
            return statement_of(lines, tree.body)
    return None


def is_stray(part: LogicalLine, top: int, previous: LogicalLine) -> bool:
    if not part.tree or not part.tree.body:
        return not part.is_python
    node = part.tree.body[0]
    is_word = isinstance(node, ast.Expr) and isinstance(node.value, ast.Name) and not previous.opens_block
    return is_word or (indent_of(part.lines[0].text) <= top and is_remark(node))


def compound_at(parts: list[LogicalLine], start: int) -> tuple[list[LogicalLine], int]:
    """The parts of the statement that begins there, without stray lines, and the index after its last."""
    taken, end = [parts[start]], start + 1
    top = indent_of(parts[start].lines[0].text)
    body = ""
    for index in range(start + 1, len(parts)):
        part, text = parts[index], parts[index].lines[0].text
        if index - end > MAX_STRAY_LINES or (is_broken_header(part) and indent_of(text) <= top):
            break
        if is_stray(part, top, taken[-1]):
            continue
        margin = margin_of(text)
        if indent_of(text) > top:
            body = body or margin
            # A paste often loses the indentation of its first line alone.
            if len(margin) < len(body) and "\t" not in margin + body:
                break
        elif part.word in CLAUSES or (taken[-1].word == "@" and not body):
            body = ""
        else:
            break
        taken.append(part)
        end = index + 1
    return taken, end


def is_broken_header(part: LogicalLine) -> bool:
    header = None if part.is_python else HEADER.match(part.lines[0].text)
    return header is not None and not PROSE.match(header[1])


def end_of_body(parts: list[LogicalLine], start: int) -> int:
    top, end = indent_of(parts[start].lines[0].text), start + 1
    while end < len(parts) and indent_of(parts[end].lines[0].text) > top:
        end += 1
    return end


def runs_of(lines: list[Line]) -> Iterator[list[Statement]]:
    parts = list(Scanner(lines))
    run: list[Statement] = []
    index = 0
    while index < len(parts):
        part, statement, end = parts[index], None, index + 1
        if is_broken_header(part):
            end = end_of_body(parts, index)
        elif part.is_python:
            taken, end = ([part], end) if part.tree and part.word != "if" else compound_at(parts, index)
            statement = assembled(taken)
        if statement:
            run.append(statement)
        elif run:
            yield run
            run = []
        index = end
    if run:
        yield run
