"""Cuts a report into fenced blocks and the stretches of text between them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt("zero").enable(["fence", "blockquote"])
QUOTE_MARKS = re.compile(r"(?: {0,3}>(?!>>) ?)*")
# Longer rows of tildes underline a heading or a part of a traceback.
FENCE = re.compile(r"`{3,}|^\s*(?:[-*+] +|\d+[.)] +)?~{3,4}(?![~^])")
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


def unquoted(line: Line) -> Line:
    return line._replace(text=QUOTE_MARKS.sub("", line.text, count=1))


def fence_in(text: str) -> tuple[str, str, str]:
    """What stands before it, the fence, and what follows. People put one anywhere, and Markdown wants it first."""
    marks = list(FENCE.finditer(text))
    # Two on one line are inline code.
    if len(marks) != 1:
        return text, "", ""
    before, after = text[: marks[0].start()], text[marks[0].end() :]
    in_sentence = before.strip() and not TAG.fullmatch(after[:200]) and not after.startswith("<")
    if in_sentence or before.lstrip().startswith("#"):
        return text, "", ""
    return before, marks[0][0].lstrip(" \t-*+.)0123456789"), after


def outline(line: Line, in_string: bool) -> str:
    """The line as Markdown is to see it."""
    text = unquoted(line).text
    marks = line.text.removesuffix(text) if text else line.text
    _, fence, after = fence_in(text)
    has_tag = (tag := TAG.fullmatch(after[:200])) and tag[1]
    return marks[:40] + ("text" if in_string or not fence else f"{fence} tag" if has_tag else fence)


def fenced_spans(outlines: list[str]) -> Iterator[tuple[int, int]]:
    """A fence with a tag opens a block, also where the one before it was never closed."""
    starts = [0, *(index for index, text in enumerate(outlines) if text.endswith(" tag")), len(outlines)]
    for start, end in pairwise(starts):
        for token in MARKDOWN.parse("".join(f"{text}\n" for text in outlines[start:end])):
            if token.type == "fence" and token.map:
                yield start + token.map[0], start + token.map[1]


def fenced_block(lines: list[Line]) -> Block:
    opening, *inside = lines if unquoted(lines[0]) == lines[0] else map(unquoted, lines)
    if inside and (parts := fence_in(inside[-1].text))[1]:
        inside[-1:] = [inside[-1]._replace(text=parts[0])] if parts[0].strip() else []
    info = fence_in(opening.text)[2]
    tag = TAG.fullmatch(info[:200])
    return Block(inside, tag[1].lower()) if tag else Block([opening._replace(text=info), *inside], "")


def blocks_of(lines: list[Line]) -> list[Block]:
    in_strings = lines_in_strings(lines)
    fences = [line for line in lines if line.text.startswith("```")]
    if fences and fences[0].number not in in_strings:
        # Stray quotes in two blocks must not hide the fences between them, which a docstring would indent.
        in_strings -= {line.number for line in fences}
    prose = [line if line.number in in_strings else unquoted(line) for line in lines]
    blocks, done = [], 0
    for first, end in fenced_spans([outline(line, line.number in in_strings) for line in lines]):
        blocks += [Block(prose[done:first], None), fenced_block(lines[first:end])]
        done = end
    return [block for block in [*blocks, Block(prose[done:], None)] if block.lines]
