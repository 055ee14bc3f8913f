"""Compares texts, and the source of one function in two installations of PyTorch."""

import ast
import difflib
import functools
import subprocess
from pathlib import Path

from .channel import RefusalError

FINDS_TORCH = "import importlib.util; print(importlib.util.find_spec('torch').origin)"


def diff(before: str, after: str) -> str:
    return "\n".join(difflib.unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm=""))


@functools.cache
def folder_with_torch(python: str) -> Path:
    found = subprocess.run([python, "-c", FINDS_TORCH], capture_output=True, text=True, cwd="/", check=False)
    if found.returncode != 0:
        raise RefusalError(f"{python} has no PyTorch")
    return Path(found.stdout.splitlines()[-1]).parents[1]


def definitions_of(function: str, file: Path) -> list[str]:
    """Without comments and layout. The name may be "Class.method", and several functions may have it."""
    scopes: list[ast.AST] = [ast.parse(file.read_bytes())] if file.is_file() else []
    for name in function.split("."):
        inside = (node for scope in scopes for node in ast.walk(scope) if node is not scope)
        scopes = [node for node in inside if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name]
    return list(map(ast.dump, scopes))


def differs(pythons: list[str], file: str, function: str) -> bool:
    old, new = (definitions_of(function, folder_with_torch(python) / file) for python in pythons)
    return old != new
