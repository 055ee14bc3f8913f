"""Finds the program in plain text, and leaves each of its lines on the line number that it has there."""

import ast
import re
from typing import NamedTuple

from ..syntax.compiled import mentions_compiler
from ..syntax.tree import DEFINITIONS
from .markdown import TRIPLE_QUOTE, Block, Line, blocks_of
from .notes import mending_notes, skipping_notes
from .parsing import first_line, parse
from .selection import Run, Selection
from .statements import Statement, is_remark, runs_of, statement_of
from .text import ENTITY, with_plain_characters, without_colours
from .transcripts import candidate_lines

# `a &lt; b` parses, as two statements.
ENTITY_NAMES = {"lt", "gt", "amp", "nbsp", "quot"}
QUOTES_AS_FENCE = re.compile(rf"^(?:{TRIPLE_QUOTE.pattern})(?=\w*$)", re.MULTILINE)


class Program(NamedTuple):
    source: str
    notes: list[str]
    prose: str  # all that is not the source


def numbered(text: str) -> list[Line]:
    return [Line(number, line) for number, line in enumerate(text.split("\n"), 1)]


def statements_of_script(tree: ast.Module, lines: list[Line]) -> list[Statement]:
    """Statements that share a line count as one."""
    groups: list[list[ast.stmt]] = []
    for node in tree.body:
        if groups and groups[-1][-1].end_lineno == node.lineno:
            groups[-1].append(node)
        else:
            groups.append([node])
    return [statement_of(lines[first_line(nodes[0]) - 1 : nodes[-1].end_lineno], nodes) for nodes in groups]


def from_script(text: str) -> Program | None:
    """For text that parses as it is, which a title or a line of output need not prevent."""
    if not (tree := parse(text)):
        return None
    lines = numbered(text)
    run = Run(statements_of_script(tree, lines), None)
    if ENTITY.search(text):
        read = {name for s in run.statements for name in s.names.read_at_once | s.names.read_in_functions}
        if ENTITY_NAMES & read - {name for statement in run.statements for name in statement.names.bound}:
            return None
    selection = Selection([run])
    selection.add(run, in_script=True)
    if all(is_remark(statement.node) for statement in selection.kept):
        return Program("", [], text)
    dropped = {line.number for s in run.statements if s.lines[0].number in selection.reasons for line in s.lines}
    code = {line.number: line.text for line in lines if line.number not in dropped and line.text.strip()}
    source = "\n".join("" if line.number in dropped else line.text for line in lines)
    prose = "\n".join(line.text for line in lines if line.number in dropped)
    return Program(source, skipping_notes(Block(lines, ""), code, selection.reasons), prose)


def is_program(statements: list[Statement]) -> bool:
    """A discussion may well quote an import or a setting."""
    return any(statement.names.makes_call or isinstance(statement.node, DEFINITIONS) for statement in statements)


def with_comments(block: Block, code: dict[int, str]) -> dict[int, str]:
    """Outside fences, only between statements: the others are headings."""
    own = [line.number for line in block.lines if line.number in code]
    comments = (line for line in block.lines if own and line.text.lstrip().startswith("#"))
    return {n: text for n, text, _ in comments if n not in code and (block.tag is not None or own[0] < n < own[-1])}


def from_report(text: str) -> Program:
    lines = numbered(text)
    blocks = [Block(candidate_lines(block), block.tag) for block in blocks_of(lines)]
    runs = [Run(statements, block.tag) for block in blocks for statements in runs_of(block.lines)]
    selection = Selection(runs)
    for run in runs:
        selection.add(run)
    code = {line.number: line.text for statement in selection.kept for line in statement.lines if line.text}
    notes = [note for block in blocks for note in skipping_notes(block, code, selection.reasons)]
    if not is_program(selection.kept):
        return Program("", notes, text)
    notes += mending_notes([line for block in blocks for line in block.lines], code)
    prose = "\n".join("" if line.number in code else line.text for line in lines)
    for block in blocks:
        code |= with_comments(block, code)
    return Program("".join(code.get(number, "") + "\n" for number in range(1, max(code, default=0) + 1)), notes, prose)


def find_program(text: str) -> Program:
    if program := from_script(text):
        return program
    lines = without_colours(text).split("\n")
    plain_lines = [with_plain_characters(line) for line in lines]
    plain = "\n".join(plain_lines)
    program = (from_script(plain) if plain != text else None) or from_report(plain)
    if not program.source and QUOTES_AS_FENCE.search(plain):
        quoted = from_report(QUOTES_AS_FENCE.sub("```", plain))
        program = quoted if mentions_compiler(ast.parse(quoted.source)) else program
    for number, (line, plain_line, code) in enumerate(
        zip(lines, plain_lines, program.source.split("\n"), strict=False), 1
    ):
        if line != plain_line and code.strip():
            program.notes.insert(0, f"replaced HTML entities or unusual spaces, first on line {number}")
            break
    return program
