"""Whether an interpreter is fit to compile, so that a broken set-up is not taken for a bug."""

import base64
import csv
import hashlib
import importlib.metadata
import inspect
import os
import platform
import subprocess
import sys
import uuid
from pathlib import Path

import torch

from ..channel import RefusalError
from . import internals

SWITCHES = ("TORCH_COMPILE_DISABLE", "TORCHDYNAMO_DISABLE")


class SetupError(Exception):
    pass


def switches_that_are_set() -> str:
    return "".join(f"; unset {name}" for name in SWITCHES if os.environ.get(name))


def prove_toolchain(device: str) -> None:
    """With a kernel that no cache can hold yet."""
    constant = uuid.uuid4().int % 2**24
    try:
        torch.compile(lambda x: x.sin() + constant, dynamic=False)(torch.ones(32, device=device))
    except Exception as error:
        folder = os.environ["TORCHINDUCTOR_CACHE_DIR"]
        lines = str(error).strip().splitlines() or [type(error).__name__]
        cause = next((line for line in lines[1:] if "error" in line.lower()), lines[0])
        raise SetupError(
            f"torch.compile cannot build even x.sin() + 1 in {folder}: {cause[:300]}\n"
            "It needs a C++ compiler, and a TMPDIR with room and with no space or quote in its name."
        ) from error


def overlaid_files() -> list[str]:
    """Those that --patch has changed."""
    files = getattr(sys.modules.get("tensift_overlay"), "files", ())
    return sorted(os.path.relpath(file, Path(torch.__file__).parents[1]) for file in files)


def patched_files() -> list[str]:
    """The Python files of this PyTorch that are not as its installer has recorded them."""
    root = Path(torch.__file__).parents[1]
    patched = overlaid_files()
    records = [found.read_text("RECORD") or "" for found in importlib.metadata.distributions(name="torch")]
    for name, recorded, _ in csv.reader("".join(records[:1]).splitlines()):
        if name.startswith("torch/") and name.endswith(".py") and (root / name).is_file():
            digest = base64.urlsafe_b64encode(hashlib.sha256((root / name).read_bytes()).digest()).decode()
            patched += [name] * (recorded != f"sha256={digest.rstrip('=')}")
    return patched


def fault_of_onnx() -> str:
    """Why not even the plainest model can be exported and run; empty if it can."""
    try:
        sample = torch.ones(2, dtype=torch.float32, device="cpu")
        # In a script's process a watcher stands in for it.
        export = inspect.unwrap(torch.onnx.export)
        program = export(torch.nn.ReLU().eval(), (sample,), dynamo=True, verbose=False)
        program(sample)
    except Exception as error:
        cause = internals.root_cause(error)
        told = f"{type(cause).__name__}: {cause}".splitlines()[0][:200]
        return f"onnx, onnxscript or onnxruntime is missing or does not fit this PyTorch ({told})"
    return ""


def versions() -> str:
    return f"{torch.__version__} on Python {platform.python_version()}"


def cpp_compiler() -> str:
    """The one that Inductor chooses."""
    name = os.environ.get("CXX", "g++")
    try:
        return subprocess.run([name, "--version"], capture_output=True, text=True, check=True).stdout.split("\n")[0]
    except (OSError, subprocess.CalledProcessError) as error:
        raise RefusalError(f"cannot run {name}: {error}") from error
