"""Turns an exception into the fields by which tensift tells one failure from another."""

import re
import traceback
from typing import Any

from .. import gpu
from ..gpu.errors import UnsupportedError
from . import internals, vendor
from .internals import OWN_FILES, PACKAGE

MAX_TEXT = 20_000

STAGE_BY_FOLDER = {
    "_inductor": "inductor",
    "_decomp": "decomposition",
    "_refs": "decomposition",
    "_functorch": "aot_autograd",
    "_dynamo": "dynamo",
    "export": "export",
    "_export": "export",
    "onnx": "onnx",
}
# Errors of every cause pass through these. The last has the checks that generated code makes for any operator.
CONDUITS = ("__init__.py", "_ops.py", "_compile.py", "utils/", "_inductor/runtime/runtime_utils.py")
DEPLOYING = re.compile(r"/torch/(_?export|onnx)/")


def innermost_frame(frames: list[traceback.FrameSummary]) -> str:
    """Empty for generated code and the program itself, whose file names mean nothing."""
    for frame in reversed(frames):
        if frame.filename.startswith(PACKAGE):
            file = frame.filename.removeprefix(PACKAGE)
            if not file.startswith(CONDUITS):
                return f"torch/{file}:{frame.name}"
        elif library := re.search(r"/((onnxscript|onnx_ir|triton)/.*)", frame.filename):
            return f"{library[1]}:{frame.name}"
        elif frame.name in ("call", "forward", "program"):
            break
    return ""


def stage_of(frames: list[traceback.FrameSummary], side: str) -> str:
    folders = [frame.filename.removeprefix(PACKAGE).split("/")[0] for frame in reversed(frames)]
    stages = [STAGE_BY_FOLDER[folder] for folder in folders if folder in STAGE_BY_FOLDER]
    stages += ["inductor" for frame in frames if "/triton/" in frame.filename]
    return stages[0] if stages and side != "eager" else side


def trace_of(error: BaseException) -> str:
    """As a repro would print it, without the worker's own frames."""
    start = error.__traceback__
    while start is not None and start.tb_frame.f_code.co_filename.startswith(OWN_FILES):
        start = start.tb_next
    return "".join(traceback.format_exception(type(error), error, start))


def traits_of(error: BaseException, cause: BaseException, frames: list[traceback.FrameSummary]) -> list[str]:
    """The facts by which outcome/refusals.cpp tells a refusal from a bug."""
    files = [frame.filename for frame in frames]
    # The stand-in runs a decomposition where the CPU has no kernel, and that may have no CPU kernel either.
    lacks_kernel = any(frame.name == "decompose_late" for frame in frames) and not any("decomp" in x for x in files)
    traits = {
        "exception": True,
        "graph break": internals.is_graph_break(cause),
        "not implemented": isinstance(cause, NotImplementedError),
        "declared by the backend": vendor.is_refusal(cause),
        "deploying": any(
            DEPLOYING.search(frame.filename) or (frame.name == "build" and not frame.filename.startswith(OWN_FILES))
            for frame in traceback.extract_tb(error.__traceback__)
        ),
        "simulated": gpu.is_simulated(),
        "stand-in limit": isinstance(cause, UnsupportedError) or lacks_kernel,
        # The errors of gpu/errors.py are findings.
        "raised by tensift": any(x.startswith(OWN_FILES) for x in files[-1:])
        and type(cause).__module__ != UnsupportedError.__module__,
    }
    return [name for name, holds in traits.items() if holds]


def shortened(message: str) -> str:
    """A C++ compiler's first error names the cause, and may follow any amount of warnings."""
    diagnostic = message.rfind("\n", 0, max(message.find(": error: "), 0))
    if len(message) > MAX_TEXT and diagnostic > MAX_TEXT // 2:
        message = f"{message[: MAX_TEXT // 2]}\n...{message[diagnostic:]}"
    return message[:MAX_TEXT]


def describe(error: BaseException, side: str) -> dict[str, Any]:
    cause = internals.root_cause(error)
    frames = traceback.extract_tb(cause.__traceback__ or error.__traceback__)
    # A bare assert has no message, and its source line tells it from the others in its function.
    message = str(getattr(cause, "error_message", None) or cause).strip() or (frames[-1].line if frames else None) or ""
    return {
        "type": type(cause).__name__,
        "message": shortened(message),
        "frame": innermost_frame(frames),
        "stage": stage_of(frames, side),
        "trace": trace_of(error)[-MAX_TEXT:],
        "traits": traits_of(error, cause, frames),
    }
