"""Turns a user's file (a script, a notebook or a pasted report) into a Python script, without running any of it."""

import warnings
from pathlib import Path
from typing import Any

from ..channel import RefusalError
from .completion import complete
from .errors import error_in, has_torch_frames
from .notebook import is_notebook, read_notebook
from .program import find_program
from .text import decode, without_colours
from .version import version_in

MAX_NOTES = 10


def fewest(skipped: list[str], added: list[str]) -> list[str]:
    added = added[: MAX_NOTES // 2]
    room = MAX_NOTES - len(added)
    if len(skipped) > room:
        skipped = [*skipped[: room - 1], f"made {len(skipped) - room + 1} more changes like these"]
    return skipped + added


def read(data: bytes) -> dict[str, Any]:
    """Gives the "source", "notes" on what was changed, and the PyTorch "version" and "error" that the text names.

    Raises ValueError for binary data or a broken notebook.
    """
    text = decode(data)
    with warnings.catch_warnings():
        # The parser warns about prose that is nearly Python.
        warnings.simplefilter("ignore")
        program = read_notebook(text) if is_notebook(text) else find_program(text)
        source, added = complete(program.source)
    prose = without_colours(program.prose)
    return {
        "source": source,
        "notes": fewest(program.notes, added),
        "version": version_in(prose, program.source),
        # A script may hold its own traceback in a comment or a docstring.
        "error": error_in(prose) or (error_in(program.source) if has_torch_frames(program.source) else None),
    }


def read_file(path: str) -> dict[str, Any]:
    try:
        return read(Path(path).read_bytes())
    except ValueError as error:
        raise RefusalError(str(error)) from error
