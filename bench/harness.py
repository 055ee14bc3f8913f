"""Calls tensift for the benchmarks."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def command_for(*arguments: object) -> list[str]:
    name, *rest = map(str, arguments)
    return [os.environ.get("TENSIFT", str(ROOT / "scripts" / "tensift")), name, "--json", *rest]


def tensift(*arguments: object) -> Any:
    command = command_for(*arguments)
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode > 1:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stderr}")
    return json.loads(result.stdout)


def timed_tensift(*arguments: object) -> tuple[Any, float]:
    """With the CPU seconds of all its processes."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        command = command_for(*arguments)
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()}")
        return json.load(output), usage.ru_utime + usage.ru_stime


def descendants(pid: int) -> list[int]:
    """With the process itself."""
    try:
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        lists = []
    return [pid, *(below for child in " ".join(lists).split() for below in descendants(int(child)))]


def cpu_seconds(pid: int) -> float:
    """Of the process and all below it, living or waited for."""
    ticks = 0
    for process in descendants(pid):
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def children_seconds() -> float:
    """The CPU time of all the children that this process has waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def interrupt_after(process: subprocess.Popen[str], limit: float) -> None:
    """The limit is in CPU seconds, which a busy machine does not shorten."""

    def watch() -> None:
        while process.returncode is None and cpu_seconds(process.pid) < limit:
            time.sleep(0.5)
        process.send_signal(signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


def python_of(release: str) -> Path:
    """Benchmarks run in the bundled environment, and other releases lie beside it."""
    other = Path(sys.prefix).parent / f"torch-{release}" / "bin" / "python"
    if version("torch").startswith(release):
        return Path(sys.executable)
    if not other.exists():
        tensift("ops", "--reach", "--torch", release)
    return other


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
