"""Finds the program `tensift`. A wheel carries it, and fetches what it needs at run time once into the cache."""

import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Only a wheel has it.
CARRIED = PACKAGE / "_programs"


class SetupError(RuntimeError):
    """tensift could not run. That says nothing about the compiler."""


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tensift")
    return Path(os.environ.get("TENSIFT_CACHE") or usual).resolve()


def unpacked() -> Path:
    """The programs find their libraries and their Python two folders up, so they are copied into the environment."""
    manifest = json.loads((CARRIED / "manifest.json").read_text())
    prefix = cache_folder() / f"runtime-{manifest['runtime']}"
    home = prefix / f"tensift-{manifest['build']}"
    if not home.exists():
        if subprocess.call(["bash", CARRIED / "conda-env", prefix, *manifest["packages"]]) != 0:
            raise SetupError("tensift could not fetch what it needs at run time; the cause is above")
        with tempfile.TemporaryDirectory(dir=prefix) as staging:
            copy = Path(shutil.copytree(CARRIED, Path(staging, "copy")))
            shutil.copytree(PACKAGE, copy / "share/tensift/python/tensift", ignore=shutil.ignore_patterns(CARRIED.name))
            for program in (copy / "bin").iterdir():
                program.chmod(0o755)
            # Another process may have done it meanwhile.
            if not home.exists():
                copy.rename(home)
    return home / "bin" / "tensift"


@functools.cache
def program() -> str:
    """Without a wheel, it is the one that $TENSIFT names, or that lies beside this package's folder `share`."""
    if CARRIED.is_dir():
        return str(unpacked())
    places = [Path(parent, name) for parent in PACKAGE.parents[:4] for name in ("scripts/tensift", "bin/tensift")]
    if found := os.environ.get("TENSIFT") or next((str(x) for x in places if x.is_file()), ""):
        return found
    raise SetupError(f"{PACKAGE} comes without its programs; install tensift's wheel")


def main() -> None:
    """The command. It tests the PyTorch that is installed beside it, if there is one."""
    os.environ.setdefault("TENSIFT_COMMAND", "tensift" if shutil.which("tensift") else sys.argv[0])
    if importlib.util.find_spec("torch") is not None:
        os.environ["TENSIFT_DEFAULT_PYTHON"] = sys.executable
    try:
        os.execv(program(), ["tensift", *sys.argv[1:]])
    except (SetupError, OSError) as error:
        print(f"tensift: {error}", file=sys.stderr)
        sys.exit(3)
