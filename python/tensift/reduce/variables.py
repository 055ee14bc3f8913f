"""Edits that remove an assignment and give its readers another value."""

import ast
import copy
from collections.abc import Iterator

from ..syntax.names import Variable, resolve
from ..syntax.tree import Edit, assignments, holds_seed, walk
from .expressions import is_constant, operands
from .unused import Script, removal


def reached_reads(statement: ast.AST, target: ast.Name, value: ast.expr, script: Script) -> list[ast.AST] | None:
    """The reads that see this assignment. None if that is unclear, or if `value` may mean something else there."""
    names = script.names
    variable = names.variable[target]
    sources = {names.variable[node] for node in ast.walk(value) if isinstance(node, ast.Name)}
    reads: list[ast.AST] | None = names.reads[variable]
    if any(len(names.bindings[each]) > 1 for each in [variable, *sources] if not is_module(each, script)):
        reads = reads_until_rebound(statement, target, value, script)
    if reads is None or variable[0] is None or not all(isinstance(read, ast.Name) for read in reads):
        return None
    is_shadowed = any(resolve(names.scope[read], source[1]) != source for read in reads for source in sources)
    return None if is_shadowed else reads


def is_module(variable: Variable, script: Script) -> bool:
    return all(isinstance(binding, ast.alias) for binding in script.names.bindings[variable])


def reads_until_rebound(statement: ast.AST, target: ast.Name, value: ast.expr, script: Script) -> list[ast.AST] | None:
    names, block = script.names, script.parent[statement]
    if not isinstance(block, ast.Module | ast.FunctionDef):
        return None
    variable = names.variable[target]
    all_reads, rebindings = set(names.reads[variable]), set(names.bindings[variable])
    changes = {each for node in ast.walk(value) if isinstance(node, ast.Name) for each in names.bindings_of(node)}
    if any(names.scope[read] is not variable[0] for read in all_reads):
        return None
    reads: list[ast.AST] = []
    is_stale = False
    body: list[ast.AST] = [*block.body]
    for later in body[body.index(statement) + 1 :]:
        nodes = list(ast.walk(later))
        found = [node for node in nodes if node in all_reads]
        rebinds, changes_value = not rebindings.isdisjoint(nodes), not changes.isdisjoint(nodes)
        # Only a plain assignment is sure to read before it binds.
        if (found and is_stale) or ((rebinds or (found and changes_value)) and not isinstance(later, ast.Assign)):
            return None
        reads += found
        if rebinds:
            break
        is_stale = is_stale or changes_value
    return reads


def first_variable(value: ast.expr, script: Script) -> ast.Name | None:
    for operand in operands(value, script):
        if found := operand if isinstance(operand, ast.Name) else first_variable(operand, script):
            return found
    return None


def bypass_assignments(script: Script) -> Iterator[Edit]:
    """Uses x for y after `y = f(x)`."""
    for statement in walk(script.tree):
        for whole, target, value in assignments(statement):
            if not isinstance(target, ast.Name) or not script.names.is_read(target) or holds_seed(value):
                continue
            if not script.compiled.runs_within(value) and (source := first_variable(value, script)):
                reads = reached_reads(statement, target, source, script)
                yield {value: [source]} if reads is None else substitution(whole, reads, source, script)


def substitution(whole: ast.AST, reads: list[ast.AST], value: ast.expr, script: Script) -> Edit:
    # One value of `a, b = x, y` is itself removed, so its readers need a copy.
    replacement = copy.copy(value) if whole is value else value
    return {**removal(whole, script), **{read: [replacement] for read in reads}}


def is_inlinable(value: ast.expr, reads: list[ast.AST], script: Script) -> bool:
    if isinstance(value, ast.Name):
        return True
    if isinstance(value, ast.List | ast.Dict | ast.Set | ast.Tuple) and len(reads) == 1:
        # Where it is only iterated over, nothing can tell that it was built in place.
        user = script.parent[reads[0]]
        if isinstance(user, ast.For | ast.comprehension) or getattr(user, "attr", "") == "items":
            return True
    is_shared = len(reads) > 1 and isinstance(value, ast.List | ast.Dict | ast.Set)
    is_changed = any(isinstance(script.parent[read], ast.Attribute) for read in reads) and isinstance(value, ast.List)
    return is_constant(value, script) and not is_shared and not is_changed


def inline_names(script: Script) -> Iterator[Edit]:
    """Names that stand for a constant or for another name."""
    for statement in walk(script.tree):
        for whole, target, value in assignments(statement):
            if not isinstance(target, ast.Name):
                continue
            is_plain = is_inlinable(value, script.names.reads[script.names.variable[target]], script)
            if is_plain and (reads := reached_reads(statement, target, value, script)):
                yield substitution(whole, reads, value, script)
