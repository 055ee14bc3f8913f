"""Parses text that may be anything, and tells which names a piece of code binds and reads."""

import ast
import builtins
import re
from collections.abc import Iterable
from typing import NamedTuple

PARSE_FAILURES = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
# The grammar allows these anywhere; only the compiler knows where they belong.
PLACED_WORDS = re.compile(r"\b(?:return|yield|await|async|break|continue|nonlocal|__future__)\b|^\*")
# Python 3.10 overflows its stack when it builds the tree of a very long expression, but not when it compiles one.
LONG = 5000

BUILTINS = frozenset(dir(builtins)) | {"__file__", "__builtins__", "__annotations__", "__class__", "exit", "quit"}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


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


class Names(NamedTuple):
    """Globals only. A star import binds "*"."""

    bound: set[str]
    read_at_once: set[str]
    read_in_functions: set[str]
    makes_call: bool


def name_bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    # Definitions, handlers, patterns and type parameters have a name.
    name = getattr(node, "name", None) or getattr(node, "rest", None)
    return name if isinstance(name, str) else None


def scope_parts(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """The children that belong to the surrounding scope, and those that belong to the node's own."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, COMPREHENSIONS):
        return [], children
    if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
        return children, []
    inner: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
    inside = set(inner)
    return [child for child in children if child not in inside], inner


def names_in(statements: Iterable[ast.AST]) -> Names:
    bound: set[str] = set()
    read: dict[bool, set[str]] = {False: set(), True: set()}
    makes_call = False
    scopes: list[tuple[list[ast.AST], list[set[str]], bool]] = [(list(statements), [], False)]
    while scopes:
        pending, enclosing, deferred = scopes.pop()
        own = enclosing[-1] if enclosing else bound
        loaded: set[str] = set()
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Name):
                (own if isinstance(node.ctx, ast.Store) else loaded).add(node.id)
            elif isinstance(node, ast.Global):
                bound.update(node.names)
            elif not isinstance(node, ast.Constant | ast.expr_context):
                makes_call |= isinstance(node, ast.Call) and not deferred
                if name := name_bound_by(node):
                    own.add(name)
                outer, inner = scope_parts(node)
                pending += outer
                if inner:
                    signature = getattr(node, "args", None)
                    arguments = ast.iter_child_nodes(signature) if signature else ()
                    parameters = {part.arg for part in arguments if isinstance(part, ast.arg)}
                    scopes.append((inner, [*enclosing, parameters], deferred or signature is not None))
        read[deferred] |= {name for name in loaded if not any(name in scope for scope in enclosing)}
    return Names(bound, read[False], read[True], makes_call)
