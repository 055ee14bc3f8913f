"""Completes a script that lacks its imports or never calls its own entry point."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from reading_imports import is_foreign, missing_imports, with_imports
from reading_syntax import FUNCTIONS, name_bound_by, names_in, parse

COMPILERS = {"compile", "optimize", "compile_fx", "aot_function", "aot_module"}
TEST_RUNNERS = {"main", "run_tests", "TextTestRunner", "globals", "locals", "eval", "exec"}


def words_in(node: ast.AST) -> set[str]:
    parts = ast.walk(node)
    return {p.id if isinstance(p, ast.Name) else p.attr for p in parts if isinstance(p, ast.Name | ast.Attribute)}


def last_word(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def calls_at_once(tree: ast.Module) -> Iterator[ast.Call]:
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call):
            yield node
        if not isinstance(node, FUNCTIONS):
            pending += ast.iter_child_nodes(node)


def names_that_may_compile(tree: ast.Module) -> set[str]:
    pending = list(COMPILERS)
    dependants = defaultdict(list)
    for node in tree.body:
        bound = names_in([node]).bound
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and last_word(node.value.func) == "compile":
            # model.compile() changes the model in place.
            bound = names_in([node.value.func]).read_at_once - {"torch"}
        for word in words_in(node):
            dependants[word].append(bound)
        if isinstance(node, ast.Import | ast.ImportFrom):
            foreign = [alias for alias in node.names if is_foreign(getattr(node, "module", alias.name))]
            pending += [name_bound_by(alias) or "" for alias in foreign]
    found: set[str] = set()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            for bound in dependants[name]:
                pending += bound
                bound.clear()
    return found


def only_wraps(call: ast.Call) -> bool:
    """As torch.compile(f) and torch.compile(backend=b)(f) do."""
    inner = call.func
    return last_word(inner.func if isinstance(inner, ast.Call) and not inner.args else inner) in COMPILERS


def may_run_compiled_code(tree: ast.Module) -> bool:
    suspects = names_that_may_compile(tree)
    for call in calls_at_once(tree):
        is_runner = last_word(call.func) in TEST_RUNNERS - ({"eval"} if isinstance(call.func, ast.Attribute) else set())
        passed = {last_word(argument) for argument in [*call.args, *(keyword.value for keyword in call.keywords)]}
        if is_runner or (not only_wraps(call) and suspects & (words_in(call.func) | passed)):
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
    names = names_in(tree.body)
    uncalled = [name for name in entries if name not in names.read_at_once and name not in names.read_in_functions]
    return [] if not uncalled or may_run_compiled_code(tree) else uncalled


def complete(source: str) -> tuple[str, list[str]]:
    """The script and notes on what was added."""
    if not (tree := parse(source)):
        return source, []
    notes = []
    if imports := missing_imports(tree):
        source = with_imports(source, tree, imports)
        notes.append("added the missing " + ", ".join(f"`{line}`" for line in imports))
    if entries := uncalled_entry_points(tree):
        source = source.removesuffix("\n") + "\n" + "".join(f"{name}()\n" for name in entries)
        listed = ", ".join(f"`{name}()`" for name in entries[:5]) + (" and more" if entries[5:] else "")
        notes.append(f"added a call of {listed} at the end, which nothing called")
    return source, notes
