"""Finds what a script defines to no purpose, and sweeps away what an edit has left so."""

import ast
from collections import defaultdict
from functools import cached_property

from ..syntax.compiled import Compiled
from ..syntax.names import Names, Variable
from ..syntax.tree import DEFINITIONS, FUNCTIONS, Edit, assignments, holds_seed, last_name, rewrite, walk

# Methods that PyTorch calls without the script naming them.
HOOKS = ("forward", "backward", "setup_context")
PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")
EFFECTS = ("backward", "define", "impl", "register", "custom_op", "step", "pop", "set_")


class Script:
    """A tree with what is known about it."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.names = Names(tree)
        self.parent = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def compiled(self) -> Compiled:
        return Compiled(self.tree, self.names)

    @cached_property
    def unused(self) -> Edit:
        return removal_of_unused(self, set(), sweeps_calls=True)

    def uses_compiler(self) -> bool:
        return not all(map(self._is_discarded, self.compiled.mentions))

    def _is_discarded(self, mention: ast.AST) -> bool:
        """Whether the compiled function can plainly never be called."""
        node = mention
        while self.compiled.is_wrapping(self.parent[node]):
            node = self.parent[node]
        user = self.parent[node]
        if isinstance(user, FUNCTIONS) and user.decorator_list == [node]:
            return not self.names.is_read(user) and not self.names.scope[user].is_class
        # `model.compile()` works in place.
        return isinstance(user, ast.Expr) and self.names.is_imported(mention)

    def value_of(self, binding: ast.AST) -> ast.expr | None:
        statement = self.parent[binding]
        if isinstance(statement, ast.Tuple):
            statement = self.parent[statement]
        return next((value for _, target, value in assignments(statement) if target is binding), None)


def parts_of(target: ast.AST) -> list[ast.AST]:
    if isinstance(target, ast.Tuple | ast.List):
        return [part for item in target.elts for part in parts_of(item)]
    return [target]


def definitions(node: ast.AST) -> list[tuple[ast.AST, list[ast.AST]]]:
    """The parts of a statement that define something, each with its bindings."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [(alias, [alias]) for alias in node.names]
    if isinstance(node, DEFINITIONS):
        return [(node, [node])]
    if isinstance(node, ast.Expr) and last_name(node.value) in ("register_buffer", "register_parameter"):
        return [(node, [node.value])]
    return [(whole, parts_of(target)) for whole, target, _ in assignments(node)]


def removal(part: ast.AST, script: Script) -> Edit:
    """Removes a statement, or one value of `a, b = x, y` with its target."""
    if isinstance(part, ast.expr):
        statement = script.parent[script.parent[part]]
        return {node: [] for whole, target, _ in assignments(statement) if whole is part for node in (part, target)}
    return {part: []}


def has_effect(part: ast.AST, script: Script, sweeps_calls: bool) -> bool:
    if isinstance(part, DEFINITIONS):
        is_hook = script.names.scope[part].is_class and (part.name in HOOKS or part.name.startswith("__"))
        return is_hook or any(last_name(decorator) not in PLAIN_DECORATORS for decorator in part.decorator_list)
    if isinstance(part, ast.alias):
        return getattr(script.parent[part], "module", "") == "__future__"
    if isinstance(part, ast.AnnAssign) and script.names.scope[part].is_class:
        return True
    for call in walk(part, skip=(ast.Lambda,)):
        if isinstance(call, ast.Call) and call not in script.names.variable:
            name = last_name(call)
            in_place = name.endswith("_") and not isinstance(getattr(call.func, "value", None), ast.Call)
            if not sweeps_calls or in_place or name.startswith(EFFECTS) or script.compiled.runs(call):
                return True
    return holds_seed(part)


def position(node: ast.AST) -> tuple[type, int, int]:
    """Tells a node's copy from other nodes."""
    return type(node), getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def removal_of_unused(script: Script, kept: set[tuple[type, int, int]], sweeps_calls: bool) -> Edit:
    names = script.names
    removable = {
        part: [names.variable[binding] for binding in bindings]
        for node in ast.walk(script.tree)
        for part, bindings in definitions(node)
        if all(binding in names.variable for binding in bindings)
        and position(part) not in kept
        and not has_effect(part, script, sweeps_calls)
    }
    reads = {read for each in names.reads.values() for read in each}
    live: set[Variable] = set()
    waiting: dict[Variable, list[ast.AST]] = defaultdict(list)
    unused: dict[ast.AST, None] = {}
    pending: list[ast.AST] = [script.tree]
    while pending:
        node = pending.pop()
        if node in removable and live.isdisjoint(removable[node]):
            unused[node] = None
            for variable in removable[node]:
                waiting[variable].append(node)
            continue
        unused.pop(node, None)
        if node in reads:
            live.add(names.variable[node])
            pending.extend(waiting.pop(names.variable[node], []))
        pending.extend(ast.iter_child_nodes(node))
    return {node: [] for part in unused for node in removal(part, script)}


def sweep(before: Script, edited: ast.Module, sweeps_calls: bool) -> ast.Module:
    """What was unused before the edit stays: were it needed after all, every candidate would fail for it."""
    after = Script(edited)
    edit = removal_of_unused(after, set(map(position, before.unused)), sweeps_calls)
    for node in ast.walk(edited):
        match node:
            case ast.Assign([ast.Name(target)], ast.Name(value)) if target == value:
                if not after.names.scope[node].is_class:
                    edit[node] = []
    return rewrite(edited, edit)
