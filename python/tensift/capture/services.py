"""What tensift asks of the interpreter under test about a script, without running it."""

import ast
import importlib.util
from pathlib import Path

from ..syntax.tree import imported_packages
from . import private, reach


def default_of(setting: str) -> str | None:
    """In Python. Nothing if this PyTorch has no such setting."""
    defaults = private.default_settings()
    return repr(defaults[setting]) if setting in defaults else None


def collect_environment() -> str:
    from torch.utils.collect_env import get_pretty_env_info

    return str(get_pretty_env_info())


def folder_of(package: str, origin: str) -> Path | None:
    beside = Path(origin).parent
    if origin and ((beside / f"{package}.py").exists() or (beside / package).is_dir()):
        return beside
    spec = importlib.util.find_spec(package) if package != "__main__" else None
    if spec is None or not spec.has_location or not spec.origin or reach.is_library_file(spec.origin):
        return None
    return Path(spec.origin).absolute().parents[1 if spec.submodule_search_locations else 0]


def import_folders(source: str, origin: str, backend: str) -> list[str]:
    """Those of the script's imports and of its backend that are not installed."""
    packages = imported_packages(ast.parse(source)) | {backend.rpartition(":")[0].partition(".")[0]}
    return sorted({str(folder) for package in packages - {""} if (folder := folder_of(package, origin))})
