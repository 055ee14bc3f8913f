"""Words the notes on lines that were skipped or mended, for those that the user may have meant as code."""

import re

from .lines import CODE_START, DECLARATION
from .markdown import TRIPLE_QUOTE, Block, Line
from .selection import PYTHON_TAGS
from .text import SMART_QUOTE

MAX_EXCERPT = 70
# Nobody expects these to run.
MARKUP_OR_LOG = re.compile(r'\s*(?:#|</?(?:details|summary|p|br|pre|code)\b|[-=_*]{3,}\s*$|Traceback \(|File ")')


def excerpt(text: str) -> str:
    words = TRIPLE_QUOTE.sub("", text[: 10 * MAX_EXCERPT]).split() or [text.strip()[:3]]
    text = "".join(filter(str.isprintable, " ".join(words)))
    return text if len(text) <= MAX_EXCERPT else text[: MAX_EXCERPT - 3] + "..."


def skipping_notes(block: Block, code: dict[int, str], reasons: dict[int, str]) -> list[str]:
    lines = [line for line in block.lines if line.text.strip() and not line.text.lstrip().startswith("#")]
    kept = [line.number for line in lines if line.number in code]
    if not kept and not reasons:
        return []
    notes = []
    start = 0
    for end, last in enumerate(lines, 1):
        following = lines[end].number if end < len(lines) else -1
        if last.number in code:
            start = end
        elif following != last.number + 1 or following in code or following in reasons:
            first = lines[start]
            previous = lines[start - 1].number if start else -1
            touches = first.number - 1 in code or last.number + 1 in code
            is_code_like = bool(CODE_START.match(first.text) or TRIPLE_QUOTE.search(first.text))
            is_beside = (previous in code or following in code) and is_code_like
            is_between = previous in code and following in code
            is_within = bool(kept) and kept[0] < first.number < kept[-1] and (block.tag is not None or is_code_like)
            reason = reasons.get(first.number, "")
            is_fragment = block.tag in PYTHON_TAGS and reason.startswith("uses") and not start
            is_broken = bool(DECLARATION.match(first.text)) and bool(kept) and first.number < kept[-1]
            matters = touches or is_beside or is_between or is_within or is_fragment or is_broken
            if matters and not MARKUP_OR_LOG.match(first.text):
                notes.append(skipping_note(first, last, reason))
            start = end
    return notes


def skipping_note(first: Line, last: Line, reason: str) -> str:
    if first.number == last.number:
        return f"skipped line {first.number}, which {reason or 'is not Python'}: {excerpt(first.text)}"
    reason = reason or "is not Python"
    return f"skipped lines {first.number} to {last.number}, a passage that {reason}: {excerpt(first.text)}"


def mending_notes(lines: list[Line], code: dict[int, str]) -> list[str]:
    changed = [line for line in lines if code.get(line.number, line.text).strip() != line.text.strip()]
    smart = [line.number for line in changed if SMART_QUOTE.search(line.text)]
    notes = [f"replaced curly quotes with straight ones, first on line {number}" for number in smart[:1]]
    marked = (line.number for line in changed if not SMART_QUOTE.search(line.text))
    return notes + [f"removed stray quotes or markup from line {number}" for number in marked]
