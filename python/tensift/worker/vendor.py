"""What a backend says about itself, in a dictionary `TENSIFT` of its module or of one that --import names."""

import ast
import contextlib
import importlib.metadata
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

from ..channel import Message, RefusalError

LIST = (list, tuple), "a list"
KINDS: dict[str, tuple[Any, str]] = {
    "inference_only": (bool, "True or False"),
    "refusals": LIST,
    "operators": LIST,
    "dtypes": LIST,
    "precision": ((str, torch.dtype), "a dtype"),
    "unpromised": LIST,
    "packages": LIST,
    "fell_back": (Callable, "a function"),
}
# The words that some keys may hold.
CHOICES = {
    "precision": ("bfloat16", "float16", "float32", "float64"),
    "unpromised": ("aliasing", "errors", "small_numbers", "strides", "writes"),
}

declared: dict[str, Any] = {}


def words_of(value: Any) -> list[str]:
    """An operator may be given as PyTorch's own object, and so may a dtype."""
    items = value if isinstance(value, list | tuple) else [value]
    return [str(x).removeprefix("torch.").removeprefix("aten.").partition(".")[0] for x in items]


def declaration_of(module: ModuleType) -> dict[str, Any]:
    given = getattr(module, "TENSIFT", {})
    where = f"TENSIFT in {module.__name__}"
    if not isinstance(given, dict):
        raise RefusalError(f"{where} must be a dictionary")
    for key, value in given.items():
        if key not in KINDS:
            raise RefusalError(f"{where} has the key {key!r}, which is none of {', '.join(KINDS)}")
        if not isinstance(value, KINDS[key][0]):
            raise RefusalError(f"{key!r} of {where} must be {KINDS[key][1]}")
        if key in CHOICES and not set(words_of(value)) <= set(CHOICES[key]):
            raise RefusalError(f"{key!r} of {where} takes only {', '.join(CHOICES[key])}")
    if not all(isinstance(x, type) and issubclass(x, Exception) for x in given.get("refusals", ())):
        raise RefusalError(f"'refusals' of {where} must list classes of exceptions")
    return given


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, tuple(declared.get("refusals", ())))


def limits() -> Message:
    lists = {key: words_of(declared.get(key, ())) for key in ("operators", "dtypes")}
    return {"inference_only": declared.get("inference_only", False)} | lists


def contract() -> Message:
    """For the judge."""
    precision = {"precision": words_of(declared["precision"])[0]} if "precision" in declared else {}
    return {"unpromised": words_of(declared.get("unpromised", ()))} | precision


def function_of(backend: Any) -> Any:
    return torch._dynamo.lookup_backend(backend)


def versions(modules: list[str], backend: Any) -> dict[str, str]:
    """Of the declared packages, and of those that the backend and these modules come from."""
    tops = {name.partition(".")[0] for name in (*modules, getattr(function_of(backend), "__module__", None) or "")}
    tops -= {"torch", "functools", ""}
    owners = importlib.metadata.packages_distributions() if tops else {}
    found = {name: importlib.metadata.version(name) for top in tops for name in owners.get(top, ())}
    for name in declared.get("packages", ()):
        try:
            found[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            raise RefusalError(f"'packages' of TENSIFT names {name!r}, which is not installed") from None
    return found


def as_installed(backend: str, imports: list[str], folder: str) -> Message | None:
    """The backend and its imports without the user's own modules, which lie in `folder`. None if it is one of them."""

    def is_own(name: str) -> bool:
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return file.startswith(folder) and "-packages/" not in file

    module, _, name = backend.rpartition(":")
    function = getattr(sys.modules[module], name) if module else function_of(backend)
    home = getattr(function, "__module__", "")
    if is_own(home) or (module and getattr(sys.modules.get(home), getattr(function, "__name__", ""), 0) != function):
        return None
    needed = list(imports)
    for own in filter(is_own, [*imports, module]):
        with contextlib.suppress(OSError):
            for node in ast.walk(ast.parse(inspect.getsource(sys.modules[own]))):
                needed += [x.name for x in node.names] if isinstance(node, ast.Import) else []
                needed += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
    usual = {*sys.stdlib_module_names, "torch"}
    return {
        "backend": f"{home}:{function.__name__}" if module else backend,
        "imports": [x for x in dict.fromkeys(needed) if not is_own(x) and x.partition(".")[0] not in usual],
    }
