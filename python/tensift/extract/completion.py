"""Completes a script that lacks its imports or never calls its own entry point."""

import ast

from ..syntax.compiled import Compiled
from ..syntax.names import Names, globals_in
from ..syntax.tree import FUNCTIONS, IMPORTS, imported_packages, last_name, root_of, walk
from .imports import is_foreign, missing_imports, with_imports
from .parsing import parse

TEST_RUNNERS = {"main", "run_tests", "TextTestRunner", "globals", "locals", "eval", "exec"}


def may_run_compiled_code(tree: ast.Module) -> bool:
    names = Names(tree)
    compiled = Compiled(tree, names)
    foreign = set(filter(is_foreign, imported_packages(tree)))
    imports = [node for node in tree.body if isinstance(node, IMPORTS) and imported_packages(node) & foreign]
    unseen = {names.variable[alias] for node in imports for alias in node.names if alias in names.variable}
    for call in walk(tree, skip=FUNCTIONS):
        if isinstance(call, ast.Call):
            is_runner = last_name(call) in TEST_RUNNERS - ({"eval"} if isinstance(call.func, ast.Attribute) else set())
            if is_runner or compiled.runs(call) or names.variable.get(root_of(call.func)) in unseen:
                return True
    return False


def is_entry_point(node: ast.FunctionDef) -> bool:
    arguments = node.args
    needs_arguments = (
        len(arguments.posonlyargs + arguments.args) > len(arguments.defaults) or None in arguments.kw_defaults
    )
    return (node.name == "main" or node.name.startswith("test_")) and not needs_arguments


def uncalled_entry_points(tree: ast.Module) -> list[str]:
    entries = {node.name: None for node in tree.body if isinstance(node, ast.FunctionDef) and is_entry_point(node)}
    if not entries:
        return []
    names = globals_in(tree.body)
    uncalled = [name for name in entries if name not in names.read_at_once and name not in names.read_in_functions]
    return [] if not uncalled or may_run_compiled_code(tree) else uncalled


def complete(source: str) -> tuple[str, list[str]]:
    """The script and notes on what was added."""
    if not (tree := parse(source)):
        return source, []
    notes = []
    if imports := missing_imports(tree):
        source = with_imports(source, imports)
        notes.append("added the missing " + ", ".join(f"`{line}`" for line in imports))
    if entries := uncalled_entry_points(tree):
        source = source.removesuffix("\n") + "\n" + "".join(f"{name}()\n" for name in entries)
        listed = ", ".join(f"`{name}()`" for name in entries[:5]) + (" and more" if entries[5:] else "")
        notes.append(f"added a call of {listed} at the end, which nothing called")
    return source, notes
