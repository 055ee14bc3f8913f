"""Parses text that may be anything."""

import ast
import builtins
import re

from ..syntax.tree import DEFINITIONS

PARSE_FAILURES = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
# The grammar allows these anywhere; only the compiler knows where they belong.
PLACED_WORDS = re.compile(r"\b(?:return|yield|await|async|break|continue|nonlocal|__future__)\b|^\*")
# Python 3.10 overflows its stack when it builds the tree of a very long expression, but not when it compiles one.
LONG = 5000

BUILTINS = frozenset(dir(builtins)) | {"__file__", "__builtins__", "__annotations__", "__class__", "exit", "quit"}


def parse(source: str, *, anywhere: bool = False) -> ast.Module | None:
    """None unless the source could run as a module or, with `anywhere`, as a part of a function or a loop."""
    try:
        if len(source) > LONG or (not anywhere and PLACED_WORDS.search(source)):
            try:
                compile(source, "<report>", "exec", dont_inherit=True)
            except SyntaxError:
                if not anywhere:
                    return None
        return ast.parse(source)
    except PARSE_FAILURES:
        return None


def first_line(node: ast.stmt) -> int:
    return node.decorator_list[0].lineno if isinstance(node, DEFINITIONS) and node.decorator_list else node.lineno


def is_future_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def is_string(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
