"""Where in the user's own code an operator is called."""

import functools
import sys
from types import FrameType
from typing import Any

import torch

from ..channel import Message
from ..worker.internals import OWN_FILES, PACKAGE
from . import reach


@functools.cache
def rank_of(file: str) -> int:
    """The user's own code counts most, then a library's, and PyTorch's not at all."""
    return 0 if file.startswith((PACKAGE, OWN_FILES, "<")) else 1 if reach.is_library_file(file) else 2


def function_of(frame: FrameType) -> str:
    """Empty for one that cannot be named from outside."""
    name = getattr(frame.f_code, "co_qualname", "<unknown>")
    return "" if "<" in name else f"{frame.f_globals.get('__name__')}:{name}"


def current_place() -> Message:
    """Of the frames inside the compiled function, or else the line that calls that. A module is given by its id."""
    frame: Any = sys._getframe(1)
    inside: list[FrameType] = []
    while frame is not None and frame.f_code.co_name != "run_eagerly":
        inside.append(frame)
        frame = frame.f_back
    candidates = [x for x in inside if rank_of(x.f_code.co_filename) > 0]
    while frame is not None and rank_of(frame.f_code.co_filename) == 0:
        frame = frame.f_back
    best = max(candidates, key=lambda x: rank_of(x.f_code.co_filename), default=frame)
    if best is None:
        return {}
    owners = (x.f_locals.get("self") for x in inside if x.f_code.co_name == "forward")
    module = next((x for x in owners if isinstance(x, torch.nn.Module)), None)
    # To leave the outermost one to eager is to compile nothing.
    is_inner = best in inside[:-1] and any(
        rank_of(x.f_code.co_filename) or x.f_code.co_name == "forward" for x in inside[inside.index(best) + 1 :]
    )
    return {
        "file": best.f_code.co_filename,
        "line": best.f_lineno,
        "module": id(module),
        "function": function_of(best) if is_inner else "",
    }
