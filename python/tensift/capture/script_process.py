"""The process in which a user's script runs."""

import atexit
import faulthandler
import gc
import json
import multiprocessing.util
import os
import re
import resource
import sys
import tempfile
import threading
import traceback
import types
from pathlib import Path
from typing import Any

from . import past_errors
from .children import ORDERS_FILE
from .hooks import Hooks

# An error in a long loop would otherwise go on for ever.
MAX_ERRORS = 200
CACHE_VARIABLES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/")
READ_AT_IMPORT = re.compile(r"TORCH|ATEN_|MKL|DNN|OMP_|CUDA_|TRITON")
ONLY_TALKS = re.compile(r"LOG|VERBOSE|DEBUG|TRACE|VISIBLE|BLOCKING")


def settle(orders: dict[str, Any]) -> None:
    log = os.open(Path(orders["run"], "log"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    faulthandler.enable()
    os.chdir(orders["directory"])
    sys.dont_write_bytecode = True
    if orders["cpu_seconds"]:
        resource.setrlimit(resource.RLIMIT_CPU, (orders["cpu_seconds"], resource.getrlimit(resource.RLIMIT_CPU)[1]))
    # Scripts clear Inductor's temporary folder, which holds a header that this process already relies on.
    os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(dir=orders["run"])
    # What is older than the script holds none of its tensors.
    gc.freeze()


def command_for(orders: dict[str, Any]) -> list[str]:
    """For a new interpreter, which has not loaded PyTorch."""
    return [
        sys.executable,
        str(Path(__file__).parents[1] / "__main__.py"),
        "capture.script_process",
        os.path.join(orders["run"], ORDERS_FILE),
    ]


def watch_environment(orders: dict[str, Any], hooks: Hooks) -> None:
    plain_set = type(os.environ).__setitem__
    at_start = dict(os.environ)
    is_warm = "torch" in sys.modules

    def set_variable(environment: Any, name: Any, value: Any) -> None:
        # The sandbox cannot write to the cache folders that scripts name.
        if name in CACHE_VARIABLES and not value.startswith(os.path.dirname(orders["folder"])):
            return
        is_late = is_warm and not hooks.has_compiled and hooks.events.is_main() and name not in CACHE_VARIABLES
        if is_late and READ_AT_IMPORT.search(str(name)) and not ONLY_TALKS.search(name) and at_start.get(name) != value:
            # Whether PyTorch reads it depends on what has been imported by now, so the script starts again from cold.
            os.execve(sys.executable, command_for(orders), at_start)
        plain_set(environment, name, value)

    type(os.environ).__setitem__ = set_variable  # type: ignore[method-assign]


def watch_reading(orders: dict[str, Any], hooks: Hooks) -> None:
    """A retest must know whether the script's data is still the same."""
    others = (
        *SYSTEM_FOLDERS,
        sys.prefix,
        os.path.dirname(orders["folder"]),
        *filter(None, map(os.getenv, CACHE_VARIABLES)),
    )
    seen: set[str] = set()

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        file = os.path.realpath(os.fsdecode(arguments[0]))
        is_data = not file.endswith((".py", ".pyc")) and not file.startswith(others) and "site-packages" not in file
        if is_data and file not in seen and os.path.isfile(file):
            seen.add(file)
            hooks.events.tell("read", file=file)

    sys.addaudithook(on_event)


def is_unreadable(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError) and os.path.exists(path)
    return False


def unreadable_behind(error: BaseException) -> str:
    """Libraries wrap the denial or only quote the path, and an import passes over a folder that it cannot list."""
    paths = list(sys.path) if isinstance(error, ImportError) else []
    for cause in filter(None, (error, error.__cause__, error.__context__)):
        paths += [str(getattr(cause, "filename", None) or ""), *re.findall(r"""[^\s'":,]*/[^\s'":,]+""", str(cause))]
    # A slash in a message is no path, and a denied socket has none.
    return next((os.path.realpath(path) for path in paths if path.strip("/") and is_unreadable(path)), "")


def run(orders: dict[str, Any]) -> None:
    settle(orders)
    hooks = Hooks(orders, is_main=True)
    watch_environment(orders, hooks)
    failed_lines: list[int] = []
    last: list[BaseException] = []

    def on_error(line: int) -> None:
        error = sys.exc_info()[1]
        assert error is not None
        is_exit = isinstance(error, SystemExit)
        has_failed = not isinstance(error, SystemExit) or error.code not in (None, 0)
        if has_failed and line not in failed_lines and error not in last and hooks.events.is_main():
            from ..worker import failures

            last_frame = traceback.extract_tb(error.__traceback__)[-1]
            # What PyTorch raises from C++ has no frame of its own.
            is_pytorchs = isinstance(error, RuntimeError) and not re.search(r"\braise\b", last_frame.line or "")
            is_own = last_frame.filename == orders["script"] and not is_pytorchs
            failure = failures.describe(error, "compiled")
            denied = unreadable_behind(error) if orders["is_sandboxed"] else ""
            hooks.events.tell(
                "error", line=line, failure=failure, is_own=is_own, is_late=hooks.has_compiled, denied=denied
            )
        failed_lines.append(line)
        last[:] = [error]
        # An exit before anything was compiled is a guard, such as one for a GPU.
        if (
            (is_exit and (hooks.has_compiled or not has_failed))
            or len(failed_lines) > MAX_ERRORS
            or not hooks.events.is_main()
        ):
            raise error
        traceback.print_exception(error)

    script = orders["script"]
    sys.argv = [orders["origin"] or script, *orders["arguments"]]
    module = types.ModuleType("__main__")
    module.__dict__.update({"__file__": orders["origin"] or script, past_errors.ON_ERROR: on_error})
    source = Path(script).read_text(encoding="utf-8")
    code = compile(past_errors.forgiving(source) if orders["forgives"] else source, script, "exec")
    if orders["mode"] != "plain":
        hooks.install()
    if orders["notes_files"]:
        watch_reading(orders, hooks)
    sys.path[:] = [entry for entry in (orders["modules"], *sys.path) if entry]
    own_main, sys.modules["__main__"] = sys.modules["__main__"], module
    # The others would tidy away what the worker still needs.
    atexit._clear()
    atexit.register(multiprocessing.util._exit_function)  # type: ignore[attr-defined]
    status = 0
    try:
        exec(code, module.__dict__)
    except (Exception, SystemExit) as error:
        traceback.print_exception(error)
        status = int(not orders["forgives"] and getattr(error, "code", 1) not in (None, 0))
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    sys.modules["__main__"] = own_main
    # A heap that compiled code has damaged shows when its tensors are freed.
    module.__dict__.clear()
    gc.collect()
    sys.stderr.flush()
    os._exit(status)


def main() -> None:
    run(json.loads(Path(sys.argv[1]).read_text()))
