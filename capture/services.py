"""What tensift asks of Python about a script without running it."""

from pathlib import Path

import on_cpu
import reading
import script_edits
import script_internals
from torch_tensors import Message, RefusalError


def read(path: str) -> Message:
    try:
        report = reading.read(Path(path).read_bytes())
    except ValueError as error:
        raise RefusalError(str(error)) from error
    source = on_cpu.rewrite(report["source"])
    return report | {"source": source, "on_cpu": source != report["source"]}


def edit_passes() -> list[str]:
    return list(script_edits.PASSES)


def default_of(setting: str) -> str | None:
    """In Python. Nothing if this PyTorch has no such setting."""
    defaults = script_internals.default_settings()
    return repr(defaults[setting]) if setting in defaults else None


def collect_environment() -> str:
    from torch.utils.collect_env import get_pretty_env_info

    return str(get_pretty_env_info())
