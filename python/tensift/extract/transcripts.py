"""Takes what a terminal printed out of a block: prompts, their output, tracebacks with their source lines, diffs."""

import re

from .markdown import Block, Line, lines_in_strings

PROMPT = re.compile(r"\s*(?:>>>(?!>)|In ?\[[\d *]*\]:) ?")
CONTINUATION = re.compile(r"\s*(?:\.{3,}:|\.\.\.(?!,)|\u2026) ?")
UNFINISHED = (":", ",", "(", "[", "{", "\\")

# A line that the interpreter follows with a line of source, which would pass for a part of the program.
CITATION = re.compile(r'\s*File ["<].*, line \d+|.{0,300}?:\d{1,6}: (?:\w*Warning: |in [\w<>]+$)')
# How each listing begins, and the lines that carry it on.
LISTINGS = (
    (re.compile(r"@@ .*@@"), re.compile(r"[-+ \\]|$")),
    (re.compile(r"_{3,} \S.* _{3,}$|(?:_ ){10}"), re.compile(r"[>E]?(?:\s|$)|\w+ += ")),
    # The operands that a failed lowering prints.
    (re.compile(r"\s*args\[\d+\]: "), re.compile(r"[\s)]")),
    # Dynamo's advice, which would hide the bug.
    (re.compile("You can suppress this exception"), re.compile(r"\s*(?:(?:import )?torch\._dynamo|$)")),
)
ANY_LISTING = re.compile("|".join(start.pattern for start, _ in LISTINGS))
DIFF_TAGS = ("diff", "patch")


def indent_of(text: str) -> int:
    return len(text[: len(text) - len(text.lstrip())].expandtabs(4))


def is_diff(block: Block) -> bool:
    marks = {line.text[0] for line in block.lines if line.text}
    return block.tag is not None and bool(marks & {"+", "-"}) and (block.tag in DIFF_TAGS or marks <= set("+- "))


def without_prompts(lines: list[Line]) -> list[Line]:
    if not any(PROMPT.match(line.text) for line in lines):
        return lines
    in_strings = lines_in_strings(lines)
    kept: list[Line] = []
    state = "text"
    for line in lines:
        prompt = None if line.number in in_strings and state == "text" else PROMPT.match(line.text)
        if mark := prompt or (CONTINUATION.match(line.text) if state == "typing" else None):
            kept.append(Line(line.number, line.text[mark.end() :], typed=True))
            # A notebook's page has the prompt on a line of its own, above the code.
            state = "text" if prompt and not kept[-1].text.strip() else "typing"
        elif not line.text.strip() or state == "text":
            kept.append(line)
            state = "text"
        elif state != "output" and continues(kept[-1].text, line.text, undotted=state == "undotted"):
            kept.append(line._replace(typed=True))
            state = "undotted"
        else:
            kept.append(Line(line.number, ""))
            state = "output"
    return kept


def continues(previous: str, text: str, *, undotted: bool) -> bool:
    """Text pasted into an interpreter has no prompt after its first line."""
    return (undotted or previous.rstrip().endswith(UNFINISHED)) and text.startswith((" ", "\t", ")", "]", "}"))


def without_listings(lines: list[Line]) -> list[Line]:
    """Leaves the line that begins each, which is not Python and so parts the code before it from what follows."""
    in_strings = lines_in_strings(lines)
    kept = []
    carries_on = None
    citation: Line | None = None
    for line in lines:
        cites = "line " in line.text or ": " in line.text
        if line.typed or line.number in in_strings:
            carries_on = citation = None
        elif cites and CITATION.match(line.text):
            carries_on, citation = None, line
        elif citation and is_cited(line, citation):
            continue
        elif ANY_LISTING.match(line.text):
            carries_on, citation = next(rest for start, rest in LISTINGS if start.match(line.text)), None
        elif carries_on and carries_on.match(line.text):
            continue
        else:
            carries_on = citation = None
        kept.append(line)
    return kept


def is_cited(line: Line, citation: Line) -> bool:
    # Text copied from a web page has lost its indentation.
    is_next = line.number == citation.number + 1
    return bool(line.text.strip()) and (is_next or indent_of(line.text) > indent_of(citation.text))


def candidate_lines(block: Block) -> list[Line]:
    return [] if is_diff(block) else without_listings(without_prompts(block.lines))
