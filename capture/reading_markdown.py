"""Cuts a report into fenced blocks and the stretches of text between them."""

import re
from typing import NamedTuple

QUOTE_MARK = r" {0,3}>(?!>>) ?"
QUOTE_MARKS = re.compile(f"(?:{QUOTE_MARK})*")
ONE_QUOTE_MARK = re.compile(r"\s*> ?")
# Longer rows of tildes underline a heading or a part of a traceback.
FENCE = re.compile(r"`{3,}|^\s*(?:[-*+] +|\d+[.)] +)?~{3,4}(?![~^])")
MARKUP_CHARACTER = re.compile("[`~>]")
TAG = re.compile(r"\s*\{?\.?([\w+#-]*)\}?(?::\S+| +\w+=\S.*| +[\w/.-]+\.py)?\s*")
TRIPLE_QUOTE = re.compile(r"\"\"\"|'''")
STRING_START = re.compile(r"(?:.*(?:[=(\[,+]|[\"']:|\breturn))?\s*[rRfFbB]{0,2}")


class Line(NamedTuple):
    number: int
    text: str
    typed: bool = False  # at an interpreter's prompt


class Block(NamedTuple):
    lines: list[Line]
    tag: str | None  # None outside fences


def lines_in_strings(lines: list[Line]) -> set[int]:
    """Where a fence or a prompt is only the content of a Python string. Empty if the quotes do not pair up."""
    inside: set[int] = set()
    quote, start = "", 0
    for line in lines:
        if '"""' not in line.text and "'''" not in line.text:
            continue
        for match in TRIPLE_QUOTE.finditer(line.text):
            if match[0] == quote:
                inside.update(range(start + 1, line.number + 1))
                quote = ""
            elif not quote and match.start() < 200 and STRING_START.fullmatch(line.text, 0, match.start()):
                quote, start = match[0], line.number
    return set() if quote else inside


def unquoted(text: str, depth: int | None) -> tuple[str, int]:
    """Takes off the marks of a block quote, up to `depth` or all of them, and counts them."""
    if depth is None:
        marks = QUOTE_MARKS.match(text)
        return (text[marks.end() :], marks[0].count(">")) if marks else (text, 0)
    for _ in range(depth):
        if not (mark := ONE_QUOTE_MARK.match(text)):
            break
        text = text[mark.end() :]
    return text, depth


def blocks_of(lines: list[Line]) -> list[Block]:
    in_strings = lines_in_strings(lines)
    blocks = [Block([], None)]
    fence, margin, depth = "", "", 0
    for line in lines:
        # Stray quotes in two blocks must not hide the fences between them, which a docstring would indent.
        is_quoted = line.number in in_strings and (not fence or (not depth and line.text.startswith(margin + " ")))
        if is_quoted or not (MARKUP_CHARACTER.search(line.text) or (depth and fence)):
            blocks[-1].lines.append(line)
            continue
        text, depth = unquoted(line.text, depth if fence else None)
        # Two on one line are inline code.
        marks = list(FENCE.finditer(text))
        if len(marks) != 1 or is_content(text, marks[0], fence):
            blocks[-1].lines.append(Line(line.number, text))
            continue
        before, after = text[: marks[0].start()], text[marks[0].end() :]
        tag = TAG.fullmatch(after[:200])
        if fence and before.strip():
            blocks[-1].lines.append(Line(line.number, before))
        # A tag shows that the block before it was never closed.
        if fence and not (tag and tag[1]):
            fence = ""
            blocks.append(Block([], None))
        else:
            fence = marks[0][0].lstrip(" \t-*+.)0123456789")
            margin = " " * text.index(fence)
            blocks.append(Block([], tag[1].lower()) if tag else Block([Line(line.number, after)], ""))
    return [block for block in blocks if block.lines]


def is_content(text: str, mark: re.Match[str], fence: str) -> bool:
    """Whether what looks like a fence stands in a comment, a string, a sentence or a longer fence."""
    before, after = text[: mark.start()], text[mark.end() :]
    in_code = bool(fence) and before.lstrip().startswith("#")
    in_sentence = bool(before.strip()) and not TAG.fullmatch(after[:200]) and not after.startswith("<")
    return in_code or in_sentence or (len(fence) > 3 and fence not in mark[0] and bool(after.strip()))
