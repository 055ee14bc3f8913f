"""`tensift.check`."""

import dataclasses
import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

COMPILE_KEYWORDS = ("backend", "dynamic", "fullgraph", "mode", "options")


@dataclasses.dataclass(frozen=True)
class Verdict:
    verdict: str
    message: str
    # The fields of `tensift triage --json`; after fuzzing, `fuzz` has those of that command.
    details: dict[str, Any] = dataclasses.field(repr=False)


class BugFound(AssertionError):
    def __init__(self, text: str, verdict: Verdict | None = None) -> None:
        super().__init__(text)
        self.verdict = verdict


def check(
    function: Callable[..., Any],
    /,
    *args: Any,
    fuzz: str | int | None = None,
    workdir: str | os.PathLike[str] = "tensift-out",
    keep_weights: bool = False,
    **kwargs: Any,
) -> Verdict:
    """Compiles a function or a module, calls it once, and compares that with eager: results, writes and gradients.

    Raises `BugFound`, an `AssertionError`, with the source line and a minimal repro. Warns if the call could not be
    judged. `backend`, `dynamic`, `fullgraph`, `mode` and `options` go to `torch.compile`, and other keywords to the
    function. With `fuzz="30s"` it goes on for that long, with parts of the function at other sizes and values;
    with `fuzz=100`, for that many programs.
    """
    __tracebackhide__ = True
    # PyTorch takes seconds to load, which the programs that use this package should not wait for.
    from . import engine, live

    keywords = {name: kwargs.pop(name) for name in COMPILE_KEYWORDS if name in kwargs}
    call = live.call_of(function, keywords, args, kwargs)
    with tempfile.TemporaryDirectory() as folder:
        survey = Path(folder, live.SURVEY_FILE) if fuzz else None
        watcher = live.LiveWatcher(survey, differentiates=True)
        raised = watcher.attempt(call)
        details = watcher.conclude(os.path.abspath(workdir), keep_weights)
        verdict = Verdict(details["verdict"], details["message"], details)
        if details["fails"]:
            raise BugFound(details["text"], verdict) from raised
        if raised is not None:
            raise raised
        if verdict.verdict != "ok":
            warnings.warn(f"tensift: {details['text']}", stacklevel=2)
        if survey and fuzz:
            if not call.site.backend:
                raise ValueError("fuzz needs a backend that another process can import")
            details["fuzz"] = engine.fuzz(survey, fuzz, call.site.backend, os.fspath(workdir))
            if failure := engine.failure_of(details["fuzz"]):
                raise BugFound(failure, verdict)
            return Verdict(verdict.verdict, f"{verdict.message}. {details['fuzz']['from']['text']}".strip(), details)
    return verdict
