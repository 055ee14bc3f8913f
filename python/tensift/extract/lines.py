"""Finds the logical lines of Python among lines of anything."""

import ast
import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from .markdown import TRIPLE_QUOTE, Line
from .parsing import parse
from .text import SMART_QUOTE, STRING, with_straight_quotes

TOKEN = re.compile(rf"""\"\"\"|'''|{STRING}|#.*|["'].*|[][(){{}}]|\\$""")
STRING_REST = {quote: re.compile(rf"(?:[^\\]|\\.)*?{quote}") for quote in ('"""', "'''")}
DEPTH_CHANGE = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
KEYWORD = rf"(?:{'|'.join(keyword.kwlist)}|match|case|type)\b"
# Spares the parser most prose and logs.
PROSE = re.compile(rf"\s*(?:\[[^][]*\]:?|\d[\d/:-]*|(?!{KEYWORD})\w+(?:: +(?!{KEYWORD})\w+)?) +(?!{KEYWORD})\w")
FIGURES = re.compile(r"\s*(?:(?!else|try|finally|except)[A-Za-z]\w*: +)?(?:tensor\()?[-(\[]*\d[-+\d.e,()\[\] ]*$")
# The item of a list, "2. .sum()", may parse as a method of a float.
NO_START = re.compile(r"\s*(?:[^\w\s\"'(\[{@*.~+-]|\d+\. )")
DECLARATION = re.compile(r"\s*(?:import \w|from [\w.]+ import |def \w+\(|class \w+[(:])")
CODE_START = re.compile(r"\s*(?:[\w.]+(?:, ?[\w.]+)* = |@?[\w.]+\(|def \w+\(|return\b)")
STRAY_MARKS = re.compile(
    r"""^(\s*)(?:`+|\"\"\"|'''|(?:<(?:pre|code)\b[^>]*>)+)|(?:`{1,3}|\"\"\"|'''|(?:</\w+>){1,3})$"""
)
# What must stand before and after a line that begins with this word for it to parse.
CONTEXT_BY_WORD = {
    "@": ("", "\ndef f(): pass"),
    "elif": ("if 1: pass\n", ""),
    "else": ("if 1: pass\n", ""),
    "try": ("", "\nfinally: pass"),
    "except": ("try: pass\n", ""),
    "finally": ("try: pass\n", ""),
}
FIRST_WORD = re.compile(r"@|\w*")
BODIES = ("", "\n pass", "\n case _: pass")
MIN_REACH = 10


class LogicalLine(NamedTuple):
    lines: list[Line]
    is_python: bool = False
    word: str = ""
    opens_block: bool = False
    tree: ast.Module | None = None  # if it is a whole statement


def checked(lines: list[Line]) -> LogicalLine | None:
    text = "\n".join(line.text for line in lines).lstrip()
    word = match[0] if (match := FIRST_WORD.match(text)) else ""
    before, after = CONTEXT_BY_WORD.get(word, ("", ""))
    for body in BODIES if keyword.iskeyword(word) or word == "match" else BODIES[:1]:
        if tree := parse(before + text + body + after, anywhere=True):
            return LogicalLine(lines, True, word, bool(body), None if before or body or after else tree)
    if word == "case" and any(parse(f"match x:\n {text}{body}", anywhere=True) for body in ("", "\n  pass")):
        return LogicalLine(lines, True, word)
    return None


class Scanner:
    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self._has_stray_quote = sum(len(TRIPLE_QUOTE.findall(line.text)) for line in lines) % 2 == 1
        # Each bracket that never closes would otherwise be followed to the end of the text.
        self._spare_reach = 3 * len(lines) + 1000

    def _extent(self, start: int, *, straighten: bool) -> list[Line]:
        """The lines up to where brackets and strings are closed; none if they never are."""
        taken: list[Line] = []
        depth, quote = 0, ""
        for index in range(start, min(len(self._lines), start + max(MIN_REACH, self._spare_reach))):
            line = self._lines[index]
            if taken and not quote and DECLARATION.match(line.text):
                break
            if straighten:
                line = line._replace(text=with_straight_quotes(line.text))
            self._spare_reach -= 1
            taken.append(line)
            position, last = 0, ""
            while (
                match := STRING_REST[quote].match(line.text, position) if quote else TOKEN.search(line.text, position)
            ):
                position, last = match.end(), "" if quote else match[0]
                quote = last if last in STRING_REST else ""
                depth += DEPTH_CHANGE.get(last, 0)
            if depth <= 0 and not quote and (not last.endswith("\\") or last.startswith("#")):
                return taken
        return []

    def _swallows_code(self, lines: list[Line]) -> bool:
        """A stray triple quote pairs up with the start of the next docstring."""
        is_string = bool(lines) and TRIPLE_QUOTE.match(lines[0].text) is not None
        return self._has_stray_quote and is_string and any(DECLARATION.match(line.text) for line in lines)

    def _at(self, start: int) -> LogicalLine:
        first = self._lines[start]
        if PROSE.match(first.text) or FIGURES.match(first.text):
            return LogicalLine([first])
        lines = [] if NO_START.match(first.text) else self._extent(start, straighten=False)
        if self._swallows_code(lines):
            lines = []
        if lines and (found := checked(lines)):
            return found
        if any(SMART_QUOTE.search(line.text) for line in lines or [first]):
            lines = self._extent(start, straighten=True)
            if lines and (found := checked(lines)):
                return found
        without_prose = [line._replace(text="") if PROSE.match(line.text) else line for line in lines]
        if without_prose != lines and (found := checked(without_prose)):
            return found
        bare = STRAY_MARKS.sub(r"\1", first.text.rstrip())
        if bare.strip() and bare != first.text.rstrip() and (found := checked([first._replace(text=bare)])):
            return found
        # The arguments of a broken call would pass for statements.
        is_broken_call = CODE_START.match(first.text) and all(line.text.strip() for line in lines)
        return LogicalLine(lines if lines and is_broken_call else [first])

    def __iter__(self) -> Iterator[LogicalLine]:
        """Without blank lines and comments."""
        index = 0
        while index < len(self._lines):
            if self._lines[index].text.lstrip()[:1] in ("", "#"):
                index += 1
                continue
            found = self._at(index)
            index += len(found.lines)
            yield found
