"""What `doctor` asks of an interpreter before anything is compiled."""

import os
import platform
import subprocess

import torch
from torch_tensors import RefusalError


def versions() -> str:
    return f"{torch.__version__} on Python {platform.python_version()}"


def cpp_compiler() -> str:
    """The one that Inductor chooses."""
    name = os.environ.get("CXX", "g++")
    try:
        return subprocess.run([name, "--version"], capture_output=True, text=True, check=True).stdout.split("\n")[0]
    except (OSError, subprocess.CalledProcessError) as error:
        raise RefusalError(f"cannot run {name}: {error}") from error
