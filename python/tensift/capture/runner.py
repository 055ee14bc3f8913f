"""Starts a script in a process of its own, and passes on what that tells."""

import contextlib
import gc
import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from .. import gpu
from ..channel import DESCRIPTOR, Message
from ..worker import hidden_gpu, internals, isolation

# What a script's process needs is loaded here once, and not in each of them.
from . import (
    eager_control,  # noqa: F401
    on_cpu,
    private,
    script_process,
    watcher,  # noqa: F401
)
from .children import ORDERS_FILE
from .events import FATAL_ERROR_FILE

MAX_OUTPUT = 400_000
# A worker sets these for itself, and keeps what the user had under this prefix.
WORKERS_OWN = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "TORCHINDUCTOR_FX_GRAPH_CACHE", "TORCHINDUCTOR_AUTOGRAD_CACHE")
USERS_PREFIX = "TENSIFT_USERS_"


def users_environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in WORKERS_OWN}
    kept = {name: value for name in WORKERS_OWN if (value := os.environ.get(USERS_PREFIX + name))}
    # An idle thread would spin, on a core that another run needs.
    return {"OMP_WAIT_POLICY": "passive"} | environment | kept


def cold_environment() -> dict[str, str]:
    return users_environment() if gpu.is_simulated() else hidden_gpu.showing(users_environment())


def users_threads() -> int:
    given = users_environment().get("OMP_NUM_THREADS", "")
    return int(given) if given.isdigit() and int(given) > 0 else len(os.sched_getaffinity(0))


def forget_compiled_graphs() -> None:
    """Each run has graph caches of its own. Kernels are keyed by their source, and stay."""
    for cache in ("fxgraph", "aotautograd", "dynamo"):
        shutil.rmtree(Path(os.environ["TORCHINDUCTOR_CACHE_DIR"], cache), ignore_errors=True)


# Those that the compiler had to load in an earlier run.
wanted_modules: dict[str, None] = {}


def load_wanted_modules() -> None:
    for name in wanted_modules:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    wanted_modules.clear()
    gc.freeze()


def run_in_fork(orders: Message) -> None:
    os.close(DESCRIPTOR)
    environment = users_environment()
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(users_threads())
    private.set_graph_caches(True)
    script_process.run(orders)


def descendants(process: int) -> list[int]:
    children: list[int] = []
    for file in Path(f"/proc/{process}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, file.read_text().split())
    return [process, *(below for child in children for below in descendants(child))]


class Run:
    def __init__(self, orders: Message) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=orders["folder"]))
        for name in ("log", "events"):
            (self.folder / name).write_bytes(b"")
        self.events = (self.folder / "events").open("rb")
        self.pending = b""
        self.status: int | None = None
        self.cpu_seconds = 0.0
        on_cpu.rewrite_for_stand_in(orders["script"])
        load_wanted_modules()
        internals.reset()
        private.prepare_graph_caches()
        forget_compiled_graphs()
        self.deadline = time.monotonic() + orders["seconds"]
        orders = orders | {
            "run": str(self.folder),
            "start": time.monotonic(),
            "arguments": list(map(on_cpu.rewrite_argument, orders["arguments"])),
            "defaults": private.default_settings(),
        }
        (self.folder / ORDERS_FILE).write_text(json.dumps(orders))
        needs_gpu = orders["may_use_gpu"] and on_cpu.has_gpu()
        # A fork of this warm interpreter saves the ten seconds of an import and a first compile.
        if isolation.can_fork() and not needs_gpu:
            self.child = os.fork()
            if self.child == 0:
                isolation.live_as_child(lambda: run_in_fork(orders))
        else:
            self.child = os.posix_spawn(sys.executable, script_process.command_for(orders), cold_environment())

    def next_event(self) -> Message:
        while time.monotonic() < self.deadline:
            has_ended = self.has_ended()
            self.pending += self.events.readline()
            if self.pending.endswith(b"\n"):
                line, self.pending = self.pending, b""
                event = dict(json.loads(line))
                wanted_modules.update(dict.fromkeys(event.pop("loaded", ())))
                return event
            if has_ended:
                return self.ending()
            time.sleep(0.003)
        return {"event": "deadline"}

    def has_ended(self) -> bool:
        if self.status is None and (waited := os.wait4(self.child, os.WNOHANG))[0] != 0:
            self.status = os.waitstatus_to_exitcode(waited[1])
            self.cpu_seconds = waited[2].ru_utime + waited[2].ru_stime
        return self.status is not None

    def ending(self) -> Message:
        assert self.status is not None
        with (self.folder / "log").open("rb") as log:
            death = isolation.death(self.status, log) | {"stage": "compiled"}
            log.seek(max(0, log.tell() - MAX_OUTPUT))
            output = log.read().decode(errors="replace")
        words = {
            file.parent.name: file.read_text(errors="replace") for file in self.folder.glob(f"*/{FATAL_ERROR_FILE}")
        }
        children = {process: death | fatal for process, text in words.items() if (fatal := fatal_error_in(text))}
        return {"event": "end", "status": self.status, "failure": death, "output": output, "children": children}

    def stop(self) -> float:
        """Gives the CPU time that it has taken."""
        if self.status is None:
            for process in descendants(self.child):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            usage = os.wait4(self.child, 0)[2]
            self.cpu_seconds = usage.ru_utime + usage.ru_stime
        self.events.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.cpu_seconds


def fatal_error_in(last_words: str) -> Message | None:
    for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL):
        if f"fatal python error: {signal.strsignal(number)}"[:25].lower() in last_words.lower():
            return {"type": number.name, "trace": last_words}
    return None


runs: list[Run] = []


def start(orders: Message) -> None:
    runs.append(Run(orders))


def next_event() -> Message:
    return runs[-1].next_event()


def stop() -> float:
    return runs.pop().stop()


def run_fresh(script: str, directory: str, seconds: float) -> Message:
    """As a person would run it. The status is null if it had to be stopped."""
    forget_compiled_graphs()
    on_cpu.rewrite_for_stand_in(script)
    stand_in = [str(Path(__file__).parents[1] / "__main__.py"), "gpu.main"] if gpu.is_simulated() else []
    command = [sys.executable, "-B", *stand_in, script]
    status = None
    with tempfile.TemporaryFile() as log:
        with contextlib.suppress(subprocess.TimeoutExpired):
            environment = cold_environment()
            status = subprocess.call(command, cwd=directory, env=environment, stdout=log, stderr=log, timeout=seconds)
        log.seek(max(0, log.seek(0, os.SEEK_END) - MAX_OUTPUT))
        return {"status": status, "output": log.read().decode(errors="replace")}
