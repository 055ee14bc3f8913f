"""Watches compiled calls in the user's own process, which unlike a script cannot be run a second time."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch._dynamo

from ..capture import gradients, private
from ..capture.events import Events
from ..capture.interception import Call, Site
from ..capture.watched_call import WatchedCall
from ..capture.watcher import Watcher
from ..channel import Message
from ..worker import internals, isolation, overrides, vendor
from .engine import Engine

SURVEY_FILE = "compiled.tensift-survey"
# A call like an earlier one is judged only in the first part of this.
SECONDS_OF_A_TEST = 15
SHAKEN_RUNS = 4
MOST_WAITING_FORKS = 4

engines: list[Engine] = []


def engine() -> Engine:
    if not engines or not engines[0].is_usable():
        engines[:] = [Engine()]
    return engines[0]


def name_for_workers(backend: Any) -> str:
    """As --backend takes it. Empty if another process cannot find it."""
    if isinstance(backend, str) and internals.is_stock_backend(backend):
        return backend
    function = vendor.function_of(backend)
    module = sys.modules.get(getattr(function, "__module__", ""))
    # What aot_autograd gives is an object, which the user's module has under some name.
    for home in filter(None, (module, *sys.modules.values())):
        file = vars(home).get("__file__") or ""
        is_importable = home.__name__ != "__main__" and file and not file.startswith(internals.PACKAGE)
        for name, value in list(vars(home).items()) if is_importable else ():
            if value is function:
                vendor.declared.update(vendor.declaration_of(home))
                return f"{home.__name__}:{name}"
    return backend if isinstance(backend, str) else ""


def call_of(function: Any, keywords: dict[str, Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    """The function may be compiled already."""
    isolation.keep_autograd_forkable()
    if isinstance(keywords.get("backend"), str):
        keywords = keywords | {"backend": overrides.find_backend(keywords["backend"])}
    plain = private.without_compiling(function)
    compiled = function if plain is not function and not keywords else private.plain_compile(plain, **keywords)
    site = Site(0, plain, keywords, name_for_workers(keywords.get("backend") or private.default_backend()), [])
    return Call(site, compiled, args, kwargs)


class WaitingFork:
    """The process as it was at a call, which compares the gradients once it is known what the backward pass sends."""

    def __init__(self, compare: Callable[[], object]) -> None:
        reader, self.writer = os.pipe()
        self.child = isolation.fork()
        if self.child == 0:
            isolation.live_as_child(lambda: os.read(reader, 1) == b"y" and compare())
        os.close(reader)

    def finish(self, is_needed: bool) -> bool:
        """Whether it has come to its end."""
        os.write(self.writer, b"y" if is_needed else b"n")
        os.close(self.writer)
        return os.waitpid(self.child, 0)[1] == 0


class LiveWatcher(Watcher):
    """For one test, or one check. With `differentiates`, gradients are compared whether or not anybody takes them."""

    HINT = ""

    def __init__(self, survey: Path | None, differentiates: bool = False) -> None:
        self.folder = tempfile.mkdtemp(prefix="tensift-")
        orders = {"run": self.folder, "folder": self.folder, "script": "", "origin": "", "mode": "compare"}
        limits = {"seconds": SECONDS_OF_A_TEST, "start": time.monotonic(), "defaults": private.default_settings()}
        super().__init__(orders | limits | {"traces": True, "surveys": survey is not None}, Events(orders, True))
        self.survey, self.differentiates = survey, differentiates
        self.file = Path(self.folder, "events")
        self.file.touch()
        self.bytes_sent = 0
        self.waiting: dict[Path, WaitingFork | None] = {}
        self.engine = engine()

    def attempt(self, call: Call) -> Exception | None:
        try:
            self.on_call(call)
        except Exception as error:
            return error
        return None

    def on_call(self, call: Call) -> Any:
        if not self.events.is_main():
            self.events.leave_unchecked(f"a call of {call.site.name} in another process")
            return call.run_compiled()
        try:
            return super().on_call(call)
        finally:
            self.send({"concludes": False})

    def has_time(self, is_new: bool) -> bool:
        return is_new or super().has_time(is_new)

    def shaken_runs(self, watched: WatchedCall, trace: Message) -> int:
        """The judge can rerun a whole trace by itself, but for what becomes a number of Python's."""
        has_floats = any(isinstance(x, float) for x in watched.eager.get("changes", {}).values())
        return SHAKEN_RUNS if has_floats or "nodes" not in trace or trace.get("gap") else 0

    def give_up(self, error: Exception) -> None:
        raise error

    def watch_backward(self, call: Call, outputs: dict[str, torch.Tensor], saved: Path) -> None:
        if not outputs:
            return
        passes = [gradients.drawn_pass(outputs)] if self.differentiates else []
        if not passes:
            super().watch_backward(call, outputs, saved)

        def compare() -> None:
            self.compare_gradients(call, passes or gradients.saved_passes(saved), saved.name)

        has_room = len(self.waiting) < MOST_WAITING_FORKS and isolation.can_fork()
        self.waiting[saved] = WaitingFork(compare) if has_room else None

    def send(self, more: Message) -> Message:
        text = self.file.read_bytes()[self.bytes_sent :].rpartition(b"\n")
        self.bytes_sent += len(text[0] + text[1])
        events = [json.loads(line) for line in text[0].splitlines()]
        if self.survey is not None:
            with self.survey.open("a") as file:
                file.write("".join(json.dumps(x["outline"]) + "\n" for x in events if x["event"] == "outline"))
        reply = self.engine.ask({"events": events, "contract": vendor.contract()} | more)
        for event in events:
            if event["event"] == "compiled":
                shutil.rmtree(event["folder"], ignore_errors=True)
        return reply

    def conclude(self, workdir: str, keep_weights: bool) -> Message:
        """Gives what `tensift triage --json` would, with `fails` and `text`."""
        with contextlib.ExitStack() as tidy:
            tidy.callback(shutil.rmtree, self.folder, ignore_errors=True)
            for saved, fork in self.waiting.items():
                is_needed = self.differentiates or saved.exists()
                if not (fork and fork.finish(is_needed)) and is_needed:
                    why = "its process died" if fork else f"only {MOST_WAITING_FORKS} on the CPU can wait for theirs"
                    self.events.leave_unchecked(f"the gradients of a call, since {why}")
            return self.send({"concludes": True, "workdir": workdir, "keep_weights": keep_weights})
