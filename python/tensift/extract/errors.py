"""Finds the error that a report shows, behind the wrappers in which the compiler raises it."""

import re
from dataclasses import dataclass
from typing import Any

WRAPPERS = (
    "BackendCompilerFailed",
    "InductorError",
    "LoweringException",
    "InternalTorchDynamoError",
    "TorchRuntimeError",
    "SubprocException",
)
COMPILER_FOLDERS = ("torch/_inductor/", "torch/_dynamo/", "torch/_functorch/")
MAX_MESSAGE = 2000

# As Python, IPython (perhaps with a link), Colab and pytest print a frame.
FRAME = (
    r"(?P<file>torch[\\/][\w\\/]{1,200}\.py)"
    r"(?:\", line \d+,|(?::\d+)?(?:\]\(\S{1,500}?\))?[,:]?) in (?P<function>[\w<>.]+)"
)
OTHER_TYPES = (
    "BackendCompilerFailed|Unsupported|GuardOnDataDependentSymNode|PendingUnbackedSymbolNotFound|StopIteration"
)
TYPE = (
    rf"(?=[\w.]{{1,300}}(?::|[ \t]*$))(?:(?:[a-z_]\w*\.)*(?:(?:[A-Z]\w*)?(?:Error|Exception)|{OTHER_TYPES})"
    r"|torch\.(?:\w+\.)+exc\.[A-Z]\w+)"
)
EVENT = re.compile(
    rf"(?<![\w.-])(?:{FRAME}|(?P<start>Traceback \(most recent call last\))|(?P<user>from user code:)"
    r"|(?P<cause>The above exception was the direct cause)|(?P<context>During handling of the above exception)"
    rf"|(?<!except )(?<!raise )(?<!class )(?P<type>{TYPE})(?:(?P<colon>:)(?!:)|[ \t]*$))",
    re.MULTILINE,
)
# EVENT is too slow for every line of a long log.
TELLING_LINE = re.compile(rf"^.*(?: in |Error|xception|\.exc\.|Traceback|from user|{OTHER_TYPES}).*", re.MULTILINE)
# A user's own folder may be called torch too.
IN_PACKAGE = re.compile(
    r"torch/(?:_\w+|(?:nn|fx|utils|autograd|testing|export|distributed|distributions|cuda|optim|func|amp|ao|jit|sparse"
    r"|nested|compiler|backends|onnx)/)"
)
# What follows the message when a traceback has lost its line breaks.
MESSAGE_END = re.compile(
    r"\n|`\s*$| (?:Set TORCH|from user code:|The above exception|During handling of|Traceback \(|target: "
    r"|While executing|PyTorch version:|Collecting environment)"
)
FAKE_TENSOR_ERROR = re.compile(r"\bgot (\w+)\((?:(['\"])(.{0,2000}?)(?:\2\)|\\n))?")
OLD_FAKE_TENSOR_ERROR = re.compile(r" ?Failed running .*\):\n(.+)")


@dataclass
class Error:
    name: str
    message: str
    frames: list[str]
    starts_line: bool
    is_torchs: bool
    was_wrapped: bool = False


def frame_of(event: re.Match[str]) -> str | None:
    path = re.sub(r"[\\/]+", "/", event["file"])
    file = "torch/" + f"/{path}".rpartition("/torch/")[2]
    is_installed = event.string.endswith("-packages", 0, max(0, event.start() - 1))
    function = event["function"].rstrip(".").rpartition(".")[2]
    return f"{file}:{function}" if is_installed or IN_PACKAGE.match(file) else None


def error_at(event: re.Match[str], frames: list[str]) -> Error | None:
    text = event.string
    before = text[max(0, event.start() - 200) : event.start()].rpartition("\n")[2]
    starts_line = before.strip(" \t>`E") == "" or before.endswith(("]: ", "] "))
    name = event["type"].rpartition(".")[2]
    # "Error:" alone is a heading.
    if (name in ("Error", "Exception") and not frames) or not (event["colon"] or starts_line or frames):
        return None
    rest = text[event.end() : event.end() + MAX_MESSAGE]
    message = MESSAGE_END.split(rest, maxsplit=1)[0]
    if before.count("`") % 2:
        message = message.partition("`")[0]
    error = Error(name, message.strip(), frames, starts_line, event["type"].startswith("torch."))
    if name == "TorchRuntimeError":
        rest = text[event.end() : event.end() + 5 * MAX_MESSAGE]
        if carried := FAKE_TENSOR_ERROR.search(rest):
            return Error(carried[1], (carried[3] or "").replace("\\'", "'"), frames, starts_line, False, True)
        if carried := OLD_FAKE_TENSOR_ERROR.match(rest):
            return Error("RuntimeError", carried[1].strip(), frames, starts_line, False, True)
    return error


def unwrapped(chain: list[tuple[str, Error]]) -> Error:
    """Each error of a chain comes with how it is linked to the one printed before it."""
    link, error = chain[-1]
    for earlier_link, earlier in reversed(chain[:-1]):
        if error.was_wrapped and earlier.name == error.name:
            error = earlier if earlier.frames else error
            error.was_wrapped = True
        elif error.name in WRAPPERS or (link == "cause" and not error.is_torchs and not error.was_wrapped):
            error = earlier
        link = earlier_link
    return error


def chains_in(text: str) -> list[list[tuple[str, Error]]]:
    chains: list[list[tuple[str, Error]]] = []
    frames: list[str] = []
    link, in_user_code, last_end = "", False, 0
    for event in (event for line in TELLING_LINE.finditer(text) for event in EVENT.finditer(text, *line.span())):
        if event["file"]:
            if not in_user_code and (frame := frame_of(event)):
                frames.append(frame)
        elif not event["type"]:
            frames, in_user_code = [], bool(event["user"])
            link = "cause" if event["cause"] else "context" if event["context"] else link
        else:
            outer = chains[-1][-1][1] if chains else None
            is_near = event.start() - last_end < 400 and text.count("\n", last_end, event.start()) <= 2
            wrapper = outer if outer and outer.name in WRAPPERS and is_near and not frames and not link else None
            if not (error := error_at(event, wrapper.frames if wrapper else frames)):
                continue
            if wrapper:
                error.was_wrapped, error.starts_line = True, wrapper.starts_line
                chains[-1][-1] = (chains[-1][-1][0], error)
            elif link and chains:
                chains[-1].append((link, error))
            elif not (outer and is_near and not frames and text.find("\n", last_end, event.start()) < 0):
                chains.append([("", error)])
            frames, link, in_user_code, last_end = [], "", False, event.end()
    return chains


def relevance(error: Error) -> tuple[bool, ...]:
    in_compiler = any(frame.startswith(COMPILER_FOLDERS) for frame in error.frames)
    return (error.name not in WRAPPERS, in_compiler, bool(error.frames), error.was_wrapped, error.starts_line)


def has_torch_frames(text: str) -> bool:
    return re.search(FRAME, text) is not None


def error_in(text: str) -> dict[str, Any] | None:
    error = max(map(unwrapped, chains_in(text)), key=relevance, default=None)
    return {"type": error.name, "message": error.message, "frames": error.frames} if error else None
