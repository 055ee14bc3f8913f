"""Looks at the compiler while it works, and changes nothing: which lines it runs, and what it makes of a program."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType
from typing import Any

from . import internals
from .internals import PACKAGE

# A lambda or a comprehension counts for the function that holds it.
UNNAMED = re.compile(r"\.<\w+>")
# The names of PyTorch's structured logs, and ours for them.
STAGES = {
    "dynamo_output_graph": "dynamo",
    "dynamo_cpp_guards_str": "guards",
    "aot_inference_graph": "aot_autograd",
    "aot_forward_graph": "aot_autograd",
    "aot_backward_graph": "aot_autograd",
    "exported_program": "export",
    "inductor_output_code": "generated_code",
}
KERNEL = re.compile(r"'''\n(.*?)'''", re.DOTALL)
# They name temporary files, and differ from run to run.
SOURCE_COMMENTS = re.compile(r"^ *# File: .*\n|  # [^\n]*program_\d+.*|^Guard eval latency.*", re.MULTILINE)


@contextmanager
def tracing_lines(reached: dict[str, list[int]]) -> Iterator[None]:
    """Each line once, under "file:function". Python has the means from 3.12 on."""
    monitoring: Any = getattr(sys, "monitoring", None)

    def on_line(code: CodeType, line: int) -> Any:
        if code.co_filename.startswith(PACKAGE) and not code.co_qualname.startswith("<"):
            function = UNNAMED.sub("", code.co_qualname)
            reached.setdefault(f"torch/{code.co_filename.removeprefix(PACKAGE)}:{function}", []).append(line)
        return monitoring.DISABLE

    with ExitStack() as undo:
        if monitoring is not None:
            tool = monitoring.DEBUGGER_ID
            internals.exempt_from_compiling(on_line)
            monitoring.use_tool_id(tool, "tensift")
            undo.callback(monitoring.free_tool_id, tool)
            monitoring.register_callback(tool, monitoring.events.LINE, on_line)
            monitoring.restart_events()
            monitoring.set_events(tool, monitoring.events.LINE)
            undo.callback(monitoring.set_events, tool, 0)
        yield


class Dump(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.sections: list[tuple[str, str]] = []

    def add(self, name: str, text: str) -> None:
        self.sections.append((name, re.sub(r"\n\s*\n", "\n", SOURCE_COMMENTS.sub("", text)).strip("\n")))

    def add_pass(self, name: str, before: str, after: str) -> None:
        if not self.sections or self.sections[-1][1] != before:
            self.add("the graph by now", before)
        self.add(name, after)

    def emit(self, record: logging.LogRecord) -> None:
        metadata, payload = vars(record).get("metadata", {}), vars(record).get("payload")
        names = [*metadata, metadata.get("artifact", {}).get("name")]
        for stage in (STAGES[name] for name in names if name in STAGES and payload):
            self.add(stage, str(payload))
            if stage == "generated_code":
                self.add("kernels", "\n".join(KERNEL.findall(str(payload))))

    def text(self) -> str:
        return "".join(f"== {name}\n{text}\n\n" for name, text in self.sections if text)

    @contextmanager
    def listening(self) -> Iterator[None]:
        log = logging.getLogger("torch.__trace")
        log.addHandler(self)
        try:
            yield
        finally:
            log.removeHandler(self)
