"""The generator `state`: a function that reads and writes Python objects, and a history of calls."""

import re
import textwrap

from .grammar import Grammar, needed, with_definitions
from .state_names import ARGUMENTS, GLOBALS, LOCALS
from .state_rules import RULES

REBOUND = ("COUNT", "SCALE", "LOG", "CONFIG")


def complete(text: str) -> str:
    body, _, calls = text.partition("\n...\n")
    own = needed(LOCALS, body)
    parameters = ", ".join(needed(ARGUMENTS, f"x {body}"))
    rebound = [f"global {name}" for name in REBOUND if any(f"{name} {sign}=" in body for sign in ("", "+", "*", "|"))]
    statements = "\n".join([*rebound, *own.values(), body, f"return {', '.join(['x + 1', *own])}"])
    script = [
        f"def program({parameters}):",
        textwrap.indent(statements, "    "),
        *needed(ARGUMENTS, parameters).values(),
    ]
    head = "\n".join(script)
    # A change to something that the function cannot reach is made an error, so that it is not kept.
    reached = needed(GLOBALS, head) | needed(ARGUMENTS, head)
    for change in calls.split("result = compiled(...)")[1:]:
        subject = next(iter(re.findall(r"\b(?!del\b|next\b)\w+", change)), "")
        if subject in GLOBALS | ARGUMENTS | LOCALS and subject not in reached:
            return "raise NameError\n"
    return with_definitions(GLOBALS, head + "\n" + calls.replace("(...)", f"({parameters})").replace("\npass", ""))


GRAMMAR = Grammar(
    RULES, complete, {"Statement": (2, 5), "Call": (1, 2)}, {"Options": 0.85, "Setting": 0.7, "Change": 0.02}
)
