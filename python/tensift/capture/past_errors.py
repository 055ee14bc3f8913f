"""Lets a script go on past a statement that raises, except in code that may be compiled."""

import ast
import re

from ..syntax.compiled import mentions_compiler

# The script finds this function among its globals.
ON_ERROR = "__on_error__"

# It expects the error.
EXPECTS = re.compile(r"raises", re.IGNORECASE)


def guarded(statement: ast.stmt) -> ast.stmt:
    template = ast.parse(f"try: pass\nexcept (Exception, SystemExit): {ON_ERROR}({statement.lineno})").body[0]
    assert isinstance(template, ast.Try)
    for node in ast.walk(template):
        ast.copy_location(node, statement)
    template.body = [statement]
    return template


def drives_compiling(function: ast.FunctionDef) -> bool:
    return not function.decorator_list and mentions_compiler(*function.body)


def guard_all(body: list[ast.stmt]) -> list[ast.stmt]:
    result = []
    for statement in body:
        expects_error = isinstance(statement, ast.With) and EXPECTS.search(ast.unparse(statement.items[0]))
        is_driver = isinstance(statement, ast.FunctionDef) and drives_compiling(statement)
        # A while loop might never end without the statement that raised.
        if is_driver or (isinstance(statement, ast.If | ast.For | ast.With) and not expects_error):
            for part in ("body", "orelse"):
                setattr(statement, part, guard_all(getattr(statement, part, [])))
        is_directive = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        result.append(statement if is_directive or is_docstring else guarded(statement))
    return result


def forgiving(source: str) -> ast.Module:
    tree = ast.parse(source)
    tree.body = guard_all(tree.body)
    return tree
