"""Edits that remove statements."""

import ast
import re
from collections.abc import Iterator

from ..syntax.tree import (
    COMPREHENSIONS,
    DEFINITIONS,
    FUNCTIONS,
    Edit,
    assignments,
    holds_seed,
    is_seed,
    last_name,
    pairs,
    removals,
    walk,
)
from .blocks import is_main_guard, path_of_try
from .unused import Script, definitions, parts_of, removal

CHECKS = ("print", "pprint", "allclose", "equal", "isclose", "info", "debug", "warning", "warn")
MAY_DRAW = re.compile(r"rand|normal|uniform|bernoulli|multinomial|dropout|^[A-Z]")


def is_check(node: ast.AST) -> bool:
    match node:
        case ast.Call():
            return last_name(node) in CHECKS or last_name(node).startswith("assert")
        case ast.Expr(value):
            return is_check(value)
        case ast.If(_, body, otherwise) if not is_main_guard(node):
            return all(is_check(inner) or isinstance(inner, ast.Raise) for inner in [*body, *otherwise])
    return isinstance(node, ast.Assert)


def compiled_calls(node: ast.AST, script: Script) -> list[ast.stmt]:
    """All that matters of a check, as statements."""
    is_run = script.compiled.runs(node) and not is_check(node)
    if isinstance(node, ast.expr) and (is_run or isinstance(node, (*COMPREHENSIONS, ast.Lambda))):
        return [ast.Expr(node)] if script.compiled.runs_within(node) else []
    return [call for child in ast.iter_child_nodes(node) for call in compiled_calls(child, script)]


def drop_checks(script: Script) -> Iterator[Edit]:
    for node in walk(script.tree):
        if isinstance(node, ast.stmt) and is_check(node) and not holds_seed(node):
            yield {node: compiled_calls(node, script)}


def drop_all_scaffolding(script: Script) -> Iterator[Edit]:
    """One edit for everything that hardly ever matters."""
    edit = dict(script.unused)
    for check in drop_checks(script):
        edit.update(check)
    for node in walk(script.tree):
        if isinstance(node, ast.If) and is_main_guard(node):
            edit[node] = node.body
        elif isinstance(node, ast.Try) and script.compiled.runs_within(node):
            edit[node] = path_of_try(node)
    if edit:
        yield edit


def statements_backwards(node: ast.AST) -> Iterator[ast.stmt]:
    """Readers come before what they read, and a block before its contents."""
    for child in reversed(list(ast.iter_child_nodes(node))):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.expr):
            yield from statements_backwards(child)


def is_worth_dropping(statement: ast.stmt, script: Script) -> bool:
    parent = script.parent[statement]
    if isinstance(statement, DEFINITIONS):
        return statement.name != "forward" or not isinstance(parent, ast.ClassDef)
    if isinstance(statement, ast.Pass) or holds_seed(statement):
        return False
    if isinstance(statement, ast.Expr) and last_name(statement.value) == "__init__":
        return False
    # The only statement of a block goes with the block.
    is_alone = getattr(parent, "body", None) == [statement] and not getattr(parent, "orelse", None)
    return not is_alone or isinstance(parent, ast.Module | ast.ClassDef | ast.ExceptHandler)


def drop_statements(script: Script) -> Iterator[Edit]:
    """A definition that is read is not offered: it would spoil its whole range, and it goes with its last reader."""
    for statement in statements_backwards(script.tree):
        defined = definitions(statement)
        if len(defined) > 1 or is_worth_dropping(statement, script):
            for part, bindings in defined or [(statement, [])]:
                is_free = part in script.unused or script.names.needed.isdisjoint(bindings)
                if is_free and (isinstance(part, DEFINITIONS) or not holds_seed(part)):
                    yield removal(part, script)


def drop_seeds(script: Script) -> Iterator[Edit]:
    """Only from a script that draws nothing any more. Other numbers might hide the bug."""
    calls = [last_name(node) for node in ast.walk(script.tree) if isinstance(node, ast.Call)]
    if not any(map(MAY_DRAW.search, calls)):
        yield from removals(node for node in ast.walk(script.tree) if isinstance(node, ast.Expr) and is_seed(node))


def drop_targets(script: Script) -> Iterator[Edit]:
    for node in walk(script.tree):
        assigned = assignments(node)
        if assigned and not any(script.names.is_read(part) for _, target, _ in assigned for part in parts_of(target)):
            yield {node: [ast.Expr(value) for _, _, value in assigned]}
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript | ast.Attribute):
            if script.compiled.runs_within(node.value):
                yield {node: [ast.Expr(node.value)]}
        elif isinstance(node, ast.For) and all(isinstance(inner, ast.Pass) for inner in node.body):
            yield {node: [ast.Expr(node.iter)]}
        elif isinstance(node, ast.withitem) and node.optional_vars and not script.names.is_read(node.optional_vars):
            yield {node.optional_vars: []}


def early_returns(script: Script) -> Iterator[list[Edit]]:
    """For each function, the ways to end it at one of its assignments, the latest first."""
    for function in walk(script.tree):
        if isinstance(function, FUNCTIONS) and isinstance(function.body[-1], ast.Return):
            edits = []
            for index, statement in enumerate(function.body):
                if isinstance(statement, ast.Assign | ast.AnnAssign) and not is_seed(statement):
                    tail = function.body[index + 1 :]
                    if statement.value and not pairs(statement) and not any(map(holds_seed, tail)):
                        edit: Edit = {later: [] for later in tail}
                        edits.append({**edit, statement: [ast.Return(statement.value)]})
            yield edits[::-1]


def halve_functions(script: Script) -> Iterator[Edit]:
    """Cuts off half of the assignments, a quarter and so on, which finds the right end by bisection."""
    for edits in early_returns(script):
        cut = len(edits) // 2
        while cut > 0:
            yield edits[cut]
            cut //= 2


def return_early(script: Script) -> Iterator[Edit]:
    for edits in early_returns(script):
        yield from reversed(edits)
