"""Turns a script into a tree, and a tree into canonical text."""

import ast
import re
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import libcst as cst

from ..syntax.tree import rewrite

RUFF = Path(sys.executable).with_name("ruff")
# Lines stay whole, since a script's size is counted in them.
RUFF_FORMAT = [str(RUFF), "format", "--isolated", "--no-cache", "--line-length=320", "-"]
ASSIGNS_TUPLE = re.compile(r"(?:=|return) \(")


def parse(source: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return without_filler(ast.parse(source.removeprefix("\ufeff")))


def without_filler(tree: ast.Module) -> ast.Module:
    """Drops docstrings and `pass`. A block that needs the latter gets it back."""
    filler = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    return rewrite(tree, {node: [] for node in filler})


def unparse(tree: ast.Module) -> str:
    return ast.unparse(ast.fix_missing_locations(without_filler(tree)))


class BareTuples(cst.CSTTransformer):
    """Writes `a, b = x, y` and `return x, y`, as people do."""

    @staticmethod
    def bare(node: Any) -> Any:
        needs_none = isinstance(node, cst.Tuple) and len(node.elements) > 1
        return node.with_changes(lpar=[], rpar=[]) if needs_none else node

    def leave_Assign(self, original_node: cst.Assign, updated_node: cst.Assign) -> cst.Assign:
        return updated_node.with_changes(value=self.bare(updated_node.value))

    def leave_Return(self, original_node: cst.Return, updated_node: cst.Return) -> cst.Return:
        return updated_node.with_changes(value=self.bare(updated_node.value))


def formatted(source: str) -> str:
    if ASSIGNS_TUPLE.search(source):
        source = cst.parse_module(source).visit(BareTuples()).code
    return subprocess.run(RUFF_FORMAT, input=source, capture_output=True, encoding="utf-8", check=True).stdout
