"""Calls tensift for the benchmarks."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def command_for(*arguments: object) -> list[str]:
    return [os.environ.get("TENSIFT", str(ROOT / "scripts" / "tensift")), *map(str, arguments), "--json"]


def tensift(*arguments: object) -> Any:
    command = command_for(*arguments)
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode > 1:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stderr}")
    return json.loads(result.stdout)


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
