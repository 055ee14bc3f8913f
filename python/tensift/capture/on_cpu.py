"""Rewrites a program for CUDA so that it runs on a machine without one."""

import functools
import importlib.machinery
import importlib.util
import re
import sys
from pathlib import Path
from types import CodeType

import torch

from .. import gpu
from ..worker import hidden_gpu

# Each keeps the lines where they are.
REWRITES = (
    (r"""f(["'])cuda:\{[^{}\n]*\}\1""", r"\1cpu\1"),
    (r"""(["'])cuda(:\d+)?\1""", r"\1cpu\1"),
    (r"(?<!torch)\.cuda\([^()\n]*\)", ".cpu()"),
    (r"torch\.cuda\.(synchronize|set_device|amp\.autocast|stream|Stream|Event)\(", r"torch.cpu.\1("),
)


def has_gpu() -> bool:
    return not gpu.is_simulated() and (hidden_gpu.is_hidden() or torch.cuda.is_available())


def rewrite(source: str, keeps_columns: bool = False) -> str:
    def replace(replacement: str, found: re.Match[str]) -> str:
        return found.expand(replacement).ljust(len(found[0]) * keeps_columns)

    for pattern, replacement in () if has_gpu() else REWRITES:
        source = re.sub(pattern, functools.partial(replace, replacement), source)
    return source


def rewrite_for_stand_in(script: str) -> None:
    """What is stored stays a script for CUDA, and places in it mean the same in the copy that runs."""
    if gpu.is_simulated():
        Path(script).write_text(rewrite(Path(script).read_text(encoding="utf-8"), True), encoding="utf-8")


def rewrite_argument(argument: str) -> str:
    return argument if has_gpu() else re.sub(r"(^|=)cuda(:\d+)?$", r"\1cpu", argument)


def rewrite_modules(folder: str, changed: list[str]) -> None:
    """Those that are imported from the folder from now on. It adds the names of those that it changes."""
    loader = importlib.machinery.SourceFileLoader
    plain_get_code = loader.get_code

    def get_code(self: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
        if self.path.startswith(folder) and not self.path.startswith(sys.prefix):
            source = importlib.util.decode_source(self.get_data(self.path))
            if (rewritten := rewrite(source)) != source:
                changed.append(name)
                return compile(rewritten, self.path, "exec", dont_inherit=True)
        return plain_get_code(self, name)

    loader.get_code = get_code  # type: ignore[method-assign, assignment]
