"""Completes a script that lacks its imports or never runs its own entry point or tests."""

import ast

from ..syntax.compiled import Compiled
from ..syntax.names import Names, globals_in
from ..syntax.pytest_call import RUNS_TESTS
from ..syntax.tree import FUNCTIONS, IMPORTS, imported_packages, last_name, root_of, walk
from .imports import is_foreign, missing_imports, with_imports
from .parsing import parse

TEST_RUNNERS = {"main", "run_tests", "TextTestRunner", "globals", "locals", "eval", "exec"}
RUNS = {"pytest": RUNS_TESTS, "unittest": "unittest.main()"}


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


def is_test_class(node: ast.ClassDef) -> bool:
    has_tests = any(isinstance(x, FUNCTIONS) and x.name.startswith("test") for x in node.body)
    return has_tests and (node.name.startswith("Test") or any("Test" in ast.unparse(base) for base in node.bases))


def runner_of_tests(tree: ast.Module) -> str:
    """The module that has to run its tests, if nothing runs them and a plain call of each would not do."""
    calls = [ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
    if any(call.endswith(("test.main", "run_tests", "TextTestRunner")) for call in calls):
        return ""
    names = globals_in(tree.body)
    used = names.read_at_once | names.read_in_functions
    functions = [x for x in tree.body if isinstance(x, ast.FunctionDef) and x.name.startswith("test")]
    functions = [x for x in functions if x.name not in used]
    # A class of tests may be named all the same, as a base or to give it parameters.
    classes = [x for x in tree.body if isinstance(x, ast.ClassDef) and is_test_class(x) and x.name not in calls]
    are_plain = not classes and all(is_entry_point(x) and not x.decorator_list for x in functions)
    if "pytest" in imported_packages(tree):
        has_fixtures = any(isinstance(node, ast.Attribute) and node.attr == "fixture" for node in ast.walk(tree))
        needs_it = not are_plain or has_fixtures or may_run_compiled_code(tree)
        return "pytest" if needs_it and (functions or classes) else ""
    if classes:
        return "unittest" if not functions and all(x.bases for x in classes) else "pytest"
    # An ordinary script may hold a `test_model(model)` that it has no use for.
    return "pytest" if not are_plain and uncalled_entry_points(tree) else ""


def complete(source: str) -> tuple[str, list[str]]:
    """The script and notes on what was added."""
    if not (tree := parse(source)):
        return source, []
    notes = []
    if imports := missing_imports(tree):
        source = with_imports(source, imports)
        notes.append("added the missing " + ", ".join(f"`{line}`" for line in imports))
    if runner := runner_of_tests(parse(source) or tree):
        source = source.removesuffix("\n") + f'\nif __name__ == "__main__":\n    import {runner}\n    {RUNS[runner]}\n'
        notes.append(f"added a call of `{runner}.main` at the end, since nothing ran the tests")
    elif entries := uncalled_entry_points(tree):
        source = source.removesuffix("\n") + "\n" + "".join(f"{name}()\n" for name in entries)
        listed = ", ".join(f"`{name}()`" for name in entries[:5]) + (" and more" if entries[5:] else "")
        notes.append(f"added a call of {listed} at the end, which nothing called")
    return source, notes
