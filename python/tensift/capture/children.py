"""Lets a script start Python processes in the sandbox, and has the watcher follow it into them."""

import ctypes
import mmap
import multiprocessing.spawn
import multiprocessing.synchronize
import multiprocessing.util
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

# Python runs it at its start. It then makes way for the one that it hides, if there is any.
SITECUSTOMIZE = """
import contextlib, json, sys

sys.path.insert(0, {own_folder!r})
from tensift.capture.hooks import Hooks

with open({orders!r}) as file:
    orders = json.load(file)
Hooks(orders, is_main=False).install()
sys.path[:] = [entry for entry in (*sys.path, orders["modules"]) if entry not in ("", {own_folder!r}, {folder!r})]
own = sys.modules.pop(__name__)
with contextlib.suppress(ImportError):
    import sitecustomize
sys.modules.setdefault(__name__, own)
"""
ORDERS_FILE = "orders.json"
SEMAPHORE_BYTES = 64


def follow(orders: dict[str, Any]) -> None:
    folder = Path(orders["run"], "startup")
    if not folder.exists():
        folder.mkdir()
        own_folder = str(Path(__file__).parents[2])
        text = SITECUSTOMIZE.format(own_folder=own_folder, orders=str(folder.parent / ORDERS_FILE), folder=str(folder))
        (folder / "sitecustomize.py").write_text(text, encoding="utf-8")

    def with_startup(environment: Any) -> dict[str, str]:
        entries = [entry for entry in environment.get("PYTHONPATH", "").split(os.pathsep) if entry]
        return {"PYTHONPATH": os.pathsep.join(dict.fromkeys([str(folder), *entries]))}

    def running_copy(word: Any) -> Any:
        """What runs is the program that was found in the file, which may since have been reduced."""
        is_origin = isinstance(word, str | os.PathLike) and orders["origin"] and os.fspath(word) == orders["origin"]
        return orders["script"] if is_origin else word

    plain_start, plain_preparation = subprocess.Popen.__init__, multiprocessing.spawn.get_preparation_data

    def start(process: Any, args: Any, *more: Any, env: Any = None, **keywords: Any) -> None:
        args = [*map(running_copy, args)] if isinstance(args, list | tuple) else args
        plain_start(process, args, *more, env=env and {**env, **with_startup(env)}, **keywords)  # type: ignore[call-overload]

    os.environ.update(with_startup(os.environ))
    subprocess.Popen.__init__ = start  # type: ignore[method-assign, assignment]
    multiprocessing.spawn.get_preparation_data = lambda name: {
        key: running_copy(value) for key, value in plain_preparation(name).items()
    }
    if orders["is_sandboxed"]:
        keep_semaphores_in(orders["run"])


def keep_semaphores_in(folder: str) -> None:
    """Pools and queues need them, and the C library keeps its own in /dev/shm, where the sandbox cannot write."""
    lock_class: Any = multiprocessing.synchronize.SemLock
    rebuild = multiprocessing.synchronize._multiprocessing.SemLock._rebuild  # type: ignore[attr-defined]

    def attach(lock: Any, state: tuple[str, int, int]) -> None:
        with open(state[0], "r+b") as file:
            lock.memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), SEMAPHORE_BYTES))
        lock.state = state
        lock._semlock = rebuild(ctypes.addressof(lock.memory), *state[1:], None)
        lock._make_methods()

    def create(lock: Any, kind: int, value: int, largest: int, *, ctx: Any) -> None:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(bytes(SEMAPHORE_BYTES))
        attach(lock, (file.name, kind, largest))
        lock._is_fork_ctx = False
        ctypes.CDLL(None).sem_init(ctypes.byref(lock.memory), 1, value)
        multiprocessing.util.register_after_fork(lock, lambda lock: lock._semlock._after_fork())

    lock_class.__init__, lock_class.__setstate__ = create, attach
    lock_class.__getstate__ = lambda lock: lock.state
