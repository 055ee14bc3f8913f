"""Reads the source of an installed PyTorch, and compares it with another's."""

import ast
import difflib
import filecmp
import functools
import linecache
import re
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


@functools.lru_cache(maxsize=2)
def tree_of(file: Path) -> ast.Module:
    return ast.parse(file.read_bytes() if file.is_file() else "")


def definitions_of(function: str, file: Path) -> list[str]:
    """Without comments and layout. The name may be "Class.method", and several functions may have it."""
    scopes: list[ast.AST] = [tree_of(file)]
    for name in function.split("."):
        inside = (node for scope in scopes for node in ast.walk(scope) if node is not scope)
        scopes = [node for node in inside if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name]
    return list(map(ast.dump, scopes))


def differing(pythons: list[str], functions: list[str]) -> list[str]:
    """Of these, each written as "file:function"."""

    def differs(file: str, function: str) -> bool:
        old, new = (folder_with_torch(python) / file for python in pythons)
        is_same_file = old.is_file() and new.is_file() and filecmp.cmp(old, new, shallow=False)
        return not is_same_file and definitions_of(function, old) != definitions_of(function, new)

    return [name for name in functions if differs(*name.split(":", 1))]


def mentions(python: str, reached: dict[str, list[int]], words: list[str]) -> dict[str, list[str]]:
    """For each "file:function", those of the words that stand in its name or in these lines of it."""
    found = {}
    for name, lines in reached.items():
        file, function = name.split(":", 1)
        path = str(folder_with_torch(python) / file)
        text = " ".join([function, *(linecache.getline(path, line) for line in lines)])
        found[name] = sorted(set(words).intersection(re.findall(r"\w+", text)))
    return found
