"""Whether the script is at a place where it expects an error, as a test does inside `pytest.raises`."""

import ast
import functools
import inspect
import linecache
import re
from collections.abc import Iterator

from ..syntax.tree import FUNCTIONS, last_name
from .reach import is_library_file

# `try` is not among them: reports use it to print the very error that they are about.
EXPECTS = re.compile(r"(assert_?)?raises\w*|xfail|expectedFailure", re.IGNORECASE)


def marks_of(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions that may say so for all the lines of the node."""
    if isinstance(node, ast.With):
        yield from (item.context_expr for item in node.items)
    elif isinstance(node, FUNCTIONS):
        yield from getattr(node, "decorator_list", ())
    elif isinstance(node, ast.Call):
        yield node


@functools.cache
def expecting_lines(file: str) -> set[int]:
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return set()
    return {
        line
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt | ast.expr) and any(EXPECTS.fullmatch(last_name(x) or "") for x in marks_of(node))
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }


def expects_error() -> bool:
    frame = inspect.currentframe()
    while frame is not None:
        file = frame.f_code.co_filename
        if not is_library_file(file) and frame.f_lineno in expecting_lines(file):
            return True
        frame = frame.f_back
    return False
