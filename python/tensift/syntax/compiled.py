"""Guesses which calls compile, and which run compiled code. Only running the script tells for certain."""

import ast
from collections.abc import Iterator

from .names import Names, Variable
from .tree import DEFINITIONS, FUNCTIONS, assignments, last_name, root_of

COMPILERS = ("compile", "optimize", "optimize_assert", "compile_fx", "aot_function", "aot_module", "run_repro")
# These have a `compile` of another kind.
NO_COMPILERS = ("re", "regex")


def names_compiler(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr in COMPILERS and last_name(root_of(node)) not in NO_COMPILERS
    return isinstance(node, ast.Name) and node.id in COMPILERS


def mentions_compiler(*nodes: ast.AST) -> bool:
    return any(names_compiler(part) for node in nodes for part in ast.walk(node))


class Compiled:
    def __init__(self, tree: ast.Module, names: Names) -> None:
        self._names = names
        self.mentions = {node for node in ast.walk(tree) if self._names_compiler(node)}
        flows = [(names.variable[to], value) for to, value in self._flows(tree) if to in names.variable]
        self._wrappers = {variable for variable, value in flows if self.is_wrapping(value)}
        # Variables through which a compiled function may be reached.
        self._carriers: set[Variable] = set()
        while found := {to for to, value in flows if to not in self._carriers and self.carries(value)}:
            self._carriers |= found

    def is_wrapping(self, node: ast.AST) -> bool:
        """True of `compile`, `compile(f)`, `compile(mode=m)` and `compile(mode=m)(f)`, but not of `compile(f)(x)`."""
        match node:
            case ast.Call(ast.Call(function, arguments)):
                return function in self.mentions and (not arguments or last_name(function) != "compile")
            case ast.Call(function):
                return function in self.mentions
        return node in self.mentions

    def carries(self, node: ast.AST) -> bool:
        if self.is_wrapping(node) or self._names.variable.get(node) in self._carriers:
            return True
        if isinstance(node, DEFINITIONS):
            return any(
                part in self.mentions or self._names.variable.get(part) in self._carriers for part in ast.walk(node)
            )
        if isinstance(node, ast.Lambda):
            return self.runs_within(node.body) or self.carries(node.body)
        if isinstance(node, ast.Call) and self._is_wrapper(node.func):
            return False
        return any(map(self.carries, ast.iter_child_nodes(node)))

    def runs(self, node: ast.AST) -> bool:
        return (
            isinstance(node, ast.Call)
            and not self.is_wrapping(node)
            and any(map(self.carries, ast.iter_child_nodes(node)))
        )

    def runs_within(self, node: ast.AST) -> bool:
        return any(map(self.runs, ast.walk(node)))

    def _is_wrapper(self, node: ast.AST) -> bool:
        return self.is_wrapping(node) or self._names.variable.get(node) in self._wrappers

    def _names_compiler(self, node: ast.AST) -> bool:
        bindings = self._names.bindings_of(node) if isinstance(node, ast.Name) else []
        return names_compiler(node) or any(isinstance(x, ast.alias) and x.name in COMPILERS for x in bindings)

    def _flows(self, tree: ast.Module) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each variable's node with what may end up in it."""
        for node in ast.walk(tree):
            stores = [(target, value) for _, target, value in assignments(node)]
            if isinstance(node, ast.For | ast.comprehension):
                stores.append((node.target, node.iter))
            for target, value in stores:
                for part in [target] if isinstance(target, ast.Attribute) else ast.walk(target):
                    yield part, value
            if isinstance(node, DEFINITIONS):
                yield from ((node, source) for source in [node, *node.decorator_list])
            elif isinstance(node, ast.Call):
                yield from self._flows_of_call(node)

    def _flows_of_call(self, call: ast.Call) -> Iterator[tuple[ast.AST, ast.AST]]:
        if isinstance(call.func, ast.Attribute) and not self._names.is_imported(call.func):
            # As in `model.compile()` and `functions.append(compiled)`.
            if call.func in self.mentions:
                yield call.func.value, call
            elif call.func.attr == "append":
                yield from ((call.func.value, argument) for argument in call.args)
        for function in self._names.bindings_of(call.func):
            if isinstance(function, FUNCTIONS):
                parameters = [parameter for parameter in function.args.args if parameter.arg != "self"]
                yield from zip(parameters, call.args, strict=False)
                yield from ((to, word.value) for to in parameters for word in call.keywords if word.arg == to.arg)
