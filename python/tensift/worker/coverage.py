"""What a program has reached of the compiler: lines, decisions, and kinds of generated code."""

import os
import re
import sys
import zlib
from types import CodeType
from typing import Any

from ..channel import Message, RefusalError
from . import internals
from .decisions import Decisions
from .internals import COMPILER_FOLDERS, PACKAGE

# A function with its template arguments, or a pragma.
CODE_FEATURE = re.compile(r"(?<!def )\b[A-Za-z_][\w:]*(?:<[^()=;]*>)?(?=\()|#pragma [a-z ]+")


def point(*parts: object) -> int:
    return zlib.crc32(":".join(map(str, parts)).encode())


def locate(path: str) -> str:
    """In the PyTorch that runs, also if the path names its source tree. Any other file may be a plug-in's."""
    inside = f"/{path}".rpartition("/torch/")[2].lstrip("/")
    for candidate in (PACKAGE + inside, f"{PACKAGE}_inductor/{inside}", os.path.abspath(path)):
        if os.path.isdir(candidate):
            return os.path.join(os.path.normpath(candidate), "")
        if os.path.isfile(candidate) and candidate.endswith(".py"):
            return os.path.normpath(candidate)
    raise RefusalError(f"--focus: '{path}' is no Python file or folder, neither here nor in {PACKAGE}")


class Coverage:
    """A line reports once and is then switched off, so it costs nothing. One in focus reports once a program."""

    def __init__(self) -> None:
        self._monitoring: Any = getattr(sys, "monitoring", None)
        self._focus: tuple[str, ...] = ()
        self._lines: list[tuple[str, int]] = []
        self._signals: set[int] = set()
        self._decisions = Decisions()

    def start(self, focus: list[str]) -> None:
        monitoring = self._monitoring
        self._focus = tuple(map(locate, focus))
        self._decisions.watch()
        if monitoring is None:
            if focus:
                raise RefusalError("--focus needs line coverage, which Python has from 3.12 on")
            return
        monitoring.use_tool_id(monitoring.COVERAGE_ID, "tensift")
        internals.exempt_from_compiling(self._on_line)
        monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, self._on_line)
        monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)

    def has_lines(self) -> bool:
        return self._monitoring is not None

    def note_code(self, source: str) -> None:
        self._signals.update(map(point, set(CODE_FEATURE.findall(source))))

    def take(self) -> Message:
        lines, self._lines = self._lines, []
        signals, self._signals = self._signals, set()
        in_focus = [point(*line) for line in lines if line[0].startswith(self._focus)]
        if in_focus:
            self._monitoring.restart_events()
        return {
            "lines": [point(*line) for line in lines if line[0].startswith(COMPILER_FOLDERS)],
            "signals": list(signals),
            "focus": in_focus,
            "decisions": [{"hash": point(what), "values": values} for what, values in self._decisions.take()],
        }

    def _on_line(self, code: CodeType, line: int) -> Any:
        self._lines.append((code.co_filename, line))
        return self._monitoring.DISABLE
