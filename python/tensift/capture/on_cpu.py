"""Rewrites a program for CUDA so that it runs on a machine without one."""

import importlib.machinery
import importlib.util
import re
import sys
from types import CodeType

import torch

# Each keeps the lines where they are.
REWRITES = (
    (r"""f(["'])cuda:\{[^{}\n]*\}\1""", r"\1cpu\1"),
    (r"""(["'])cuda(:\d+)?\1""", r"\1cpu\1"),
    (r"(?<!torch)\.cuda\([^()\n]*\)", ".cpu()"),
    (r"torch\.cuda\.(synchronize|set_device|amp\.autocast|stream|Stream|Event)\(", r"torch.cpu.\1("),
)


def rewrite(source: str) -> str:
    if torch.cuda.is_available():
        return source
    for pattern, replacement in REWRITES:
        source = re.sub(pattern, replacement, source)
    return source


def rewrite_argument(argument: str) -> str:
    return argument if torch.cuda.is_available() else re.sub(r"(^|=)cuda(:\d+)?$", r"\1cpu", argument)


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
