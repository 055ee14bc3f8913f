"""Starts a script in a process of its own, and passes on what that tells."""

import ast
import contextlib
import json
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import isolation
import script_process
import torch_internals
from torch_tensors import Message

CHANNEL_DESCRIPTOR = 3
MAX_OUTPUT = 400_000
READ_AT_IMPORT = re.compile(r"TORCH|ATEN_|MKL|DNN|CUDA_|TRITON")
ONLY_TALKS = re.compile(r"LOG|VERBOSE|DEBUG|TRACE|CACHE|VISIBLE|BLOCKING")


def environment_set_by(source: str) -> dict[str, str]:
    """PyTorch reads these when it is imported, which is before the script runs."""
    settings = {}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign([ast.Subscript(where, ast.Constant(str(name)))], ast.Constant(str(value))):
                settings[name] = ast.unparse(where), value
            case ast.Call(ast.Attribute(where, "setdefault"), [ast.Constant(str(name)), ast.Constant(str(value))]):
                settings[name] = ast.unparse(where), value
    return {
        name: value
        for name, (where, value) in settings.items()
        if where.endswith("environ") and READ_AT_IMPORT.search(name) and not ONLY_TALKS.search(name)
    }


class Run:
    def __init__(self, orders: Message, seconds: float) -> None:
        self.log = Path(orders["log"])
        self.log.touch()
        self.deadline = time.monotonic() + seconds
        self.pending = bytearray()
        self.status: int | None = None
        self.events, writer = os.pipe()
        torch_internals.reset()
        # A fork of this warm interpreter saves the ten seconds of an import and a first compile.
        if isolation.can_fork() and not orders["environment"]:
            self.child = os.fork()
            if self.child == 0:
                os.close(CHANNEL_DESCRIPTOR)
                isolation.live_as_child(lambda: script_process.run(orders, writer))
        else:
            os.set_inheritable(writer, True)
            command = [sys.executable, script_process.__file__, json.dumps(orders), str(writer)]
            self.child = os.posix_spawn(sys.executable, command, os.environ)
        os.close(writer)

    def next_event(self) -> Message:
        while b"\n" not in self.pending:
            if self.status is None and (waited := os.waitpid(self.child, os.WNOHANG))[0] != 0:
                self.status = os.waitstatus_to_exitcode(waited[1])
            chunk = os.read(self.events, 1 << 20) if select.select([self.events], [], [], 0.05)[0] else b""
            self.pending += chunk
            if not chunk and self.status is not None:
                with self.log.open("rb") as log:
                    death = isolation.death(self.status, log) | {"stage": "compiled"}
                return {"event": "end", "status": self.status, "failure": death}
            if not chunk and time.monotonic() > self.deadline:
                return {"event": "deadline"}
            time.sleep(0 if chunk else 0.002)
        line, _, self.pending = self.pending.partition(b"\n")
        return dict(json.loads(line))

    def stop(self) -> None:
        if self.status is None:
            os.kill(self.child, signal.SIGKILL)
            os.waitpid(self.child, 0)
        os.close(self.events)


runs: list[Run] = []


def start(orders: Message, seconds: float) -> None:
    environment = environment_set_by(Path(orders["script"]).read_text(encoding="utf-8"))
    runs.append(Run(orders | {"environment": environment}, seconds))


def next_event() -> Message:
    return runs[-1].next_event()


def stop() -> None:
    runs.pop().stop()


def run_fresh(script: str, arguments: list[str], directory: str, compiles: bool, seconds: float) -> Message:
    """As a person would run it. The status is null if it had to be stopped."""
    environment = os.environ | ({} if compiles else {"TORCHDYNAMO_DISABLE": "1"})
    command = [sys.executable, "-B", script, *arguments]
    status = None
    with tempfile.TemporaryFile() as log:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = subprocess.call(command, cwd=directory, env=environment, stdout=log, stderr=log, timeout=seconds)
        log.seek(max(0, log.seek(0, os.SEEK_END) - MAX_OUTPUT))
        return {"status": status, "output": log.read().decode(errors="replace")}
