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
DECLINING = re.compile(r"not (yet |currently )?(support|handle)|currently unsupported|is banned|\bNYI\b", re.IGNORECASE)
NO_DEVICE = re.compile(
    r"NVIDIA driver|(compiled|linked) with(out)? (support for )?cuda|'CUDA' backend|No CUDA|ATen_cuda", re.IGNORECASE
)
# On a machine with a GPU, autograd refuses to run in a fork once it has run before.
OWN_FORK = "autograd's threading in combination with fork"
DEPLOYING = re.compile(r"/torch/(_?export|onnx)/")
DECLINING_TO_DEPLOY = re.compile(
    r"not (yet |currently )?(support|implement)|unsupported|Guard failed|Expected input at"
    r"|\bonly (supports?\b|.{1,80} (is|are) supported)"
    # A size that depends on values is taken never to broadcast.
    r"|Attempting to broadcast.*\bu\d+\b",
    re.IGNORECASE,
)
# What an exported program says of sizes that it was not made for.
RULED_OUT = re.compile(r"^Guard failed: |^Expected input at \*")
# Limits that the compiler states in a plain error: on the body of cond and its kin, and on the gradient of a subclass.
STATED_LIMIT = re.compile(r"might be aliasing the input or the output|subclass must implement __coerce_same_metadata")
COMPILER = re.compile(r"torch\.compile|aot_?autograd", re.IGNORECASE)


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


def says_unsupported(error: BaseException) -> bool:
    """Any other "not supported" may come from an operator that only the compiler chose to call."""
    speaks_for_compiler = isinstance(error, NotImplementedError) or COMPILER.search(str(error).split("\n")[0])
    return bool((speaks_for_compiler and DECLINING.search(str(error))) or STATED_LIMIT.search(str(error)))


def is_limit_of_stand_in(error: BaseException, frames: list[traceback.FrameSummary]) -> bool:
    """Its own faults count too, and whatever has reached for the missing device."""
    if not gpu.is_simulated() or type(error).__module__ == UnsupportedError.__module__:
        return isinstance(error, UnsupportedError)
    files = [frame.filename for frame in frames]
    is_decomposing = any(frame.name == "decompose_late" for frame in frames) and not any("decomp" in x for x in files)
    return is_decomposing or files[-1].startswith((OWN_FILES, f"{PACKAGE}cuda")) or bool(NO_DEVICE.search(str(error)))


def refuses_to_deploy(error: BaseException, cause: BaseException) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    if not any(
        DEPLOYING.search(frame.filename) or (frame.name == "build" and "/tensift/" not in frame.filename)
        for frame in frames
    ):
        return bool(RULED_OUT.search(str(cause)))
    return type(cause).__name__ in internals.REFUSALS_TO_DEPLOY or bool(DECLINING_TO_DEPLOY.search(str(cause)[:400]))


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
        "declined": says_unsupported(cause)
        or internals.is_open_refusal(cause)
        or is_limit_of_stand_in(cause, frames)
        or vendor.is_refusal(cause)
        or OWN_FORK in message
        or refuses_to_deploy(error, cause),
    }
