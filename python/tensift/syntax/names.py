"""Finds where each variable of a script is bound and read."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .tree import COMPREHENSIONS, DEFINITIONS, FUNCTIONS, last_name, root_of


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    # The class that `self` belongs to here.
    owner: ast.ClassDef | None = None
    is_class: bool = False
    # Its code runs only when a function is called.
    is_deferred: bool = False
    bound: set[str] = field(default_factory=set)
    declared_outer: set[str] = field(default_factory=set)


# Types are unknown, so all attributes and methods of one name count as one variable, whose scope is None.
Variable = tuple[Scope | None, str]


def resolve(scope: Scope, name: str) -> Variable:
    while scope.parent and (scope.is_class or name not in scope.bound or name in scope.declared_outer):
        scope = scope.parent
    return scope, name


class Names:
    def __init__(self, tree: ast.Module) -> None:
        self.scope: dict[ast.AST, Scope] = {}
        self.variable: dict[ast.AST, Variable] = {}
        self.reads: dict[Variable, list[ast.AST]] = defaultdict(list)
        self.bindings: dict[Variable, list[ast.AST]] = defaultdict(list)
        # Names that are read with no binding before, builtins included, and likewise "Class.attribute".
        self.unbound: set[str] = set()
        # Bindings without which a read would be unbound.
        self.needed: set[ast.AST] = set()
        self._uses: list[tuple[ast.AST, str, bool, bool]] = []
        self.top = Scope()
        # Without recursion, since a pasted expression may nest deeper than Python allows.
        visits = [self._visit(tree, self.top)]
        while visits:
            child = next(visits[-1], None)
            visits.append(self._visit(*child)) if child else visits.pop()
        self._link()

    def is_read(self, binding: ast.AST) -> bool:
        return binding not in self.variable or bool(self.reads[self.variable[binding]])

    def bindings_of(self, node: ast.AST) -> list[ast.AST]:
        return self.bindings[self.variable[node]] if node in self.variable else []

    def is_imported(self, node: ast.AST) -> bool:
        return any(isinstance(binding, ast.alias) for binding in self.bindings_of(root_of(node)))

    def _use(self, node: ast.AST, name: str, binds: bool, is_attribute: bool = False) -> None:
        scope = self.scope[node]
        if binds and not is_attribute:
            scope.bound.add(name)
        self._uses.append((node, name, binds, is_attribute or (scope.is_class and name in scope.bound)))

    def _visit(self, node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
        """Gives the children that are to be visited, in the order of evaluation."""
        self.scope[node] = inner = scope
        children = list(ast.iter_child_nodes(node))
        inside: list[ast.AST] = []
        if isinstance(node, ast.ClassDef):
            inner, inside = Scope(scope, node, True, scope.is_deferred), [*node.body]
        elif isinstance(node, (*FUNCTIONS, ast.Lambda)):
            parameters = [child for child in ast.iter_child_nodes(node.args) if isinstance(child, ast.arg)]
            inner = Scope(scope, scope.owner, is_deferred=True)
            inside = [*parameters, *(node.body if isinstance(node.body, list) else [node.body])]
        elif isinstance(node, COMPREHENSIONS):
            inner = Scope(scope, scope.owner, is_deferred=scope.is_deferred)
            inside = sorted(children, key=lambda child: isinstance(child, ast.expr))
        elif isinstance(node, ast.arguments):
            children = [child for child in children if not isinstance(child, ast.arg)]
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            children.reverse()
        elif isinstance(node, ast.For | ast.comprehension):
            children[:2] = node.iter, node.target
        elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
            self._use(node, node.name, True)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name | ast.Attribute):
            is_attribute = isinstance(node.target, ast.Attribute)
            self._use(node, last_name(node.target), False, is_attribute)
        own = set(inside)
        yield from ((child, scope) for child in children if child not in own)
        yield from ((child, inner) for child in inside)
        self._record(node)

    def _record(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name, context):
                self._use(node, name, isinstance(context, ast.Store))
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                self._use(node, name, True, is_attribute=True)
            case ast.Attribute(_, name, ast.Load()):
                self._use(node, name, False, is_attribute=True)
            case ast.Call(ast.Attribute(_, "register_buffer" | "register_parameter"), [ast.Constant(str(name)), *_]):
                self._use(node, name, True, is_attribute=True)
            case ast.arg(name):
                self._use(node, name, True)
            case ast.alias(name, alias) if name != "*":
                self._use(node, alias or name.partition(".")[0], True)
            case ast.Global(names) | ast.Nonlocal(names):
                self.scope[node].declared_outer.update(names)
            case _ if isinstance(node, DEFINITIONS):
                self._use(node, node.name, True)

    def _link(self) -> None:
        for node, name, binds, is_attribute in self._uses:
            if not binds and isinstance(node, ast.Attribute) and self.is_imported(node):
                continue
            self.variable[node] = variable = (None, name) if is_attribute else resolve(self.scope[node], name)
            (self.bindings if binds else self.reads)[variable].append(node)
            if not binds and variable[0] is self.scope[node] and not self.bindings[variable]:
                self.unbound.add(name)
        for (scope, name), reads in self.reads.items():
            bindings = self.bindings[scope, name]
            if scope:
                self._require(name, bindings)
            for read in reads:
                owner = self.scope[read].owner
                if owner and isinstance(read, ast.Attribute) and getattr(read.value, "id", "") == "self":
                    self._require(f"{owner.name}.{name}", [own for own in bindings if self.scope[own].owner is owner])

    def _require(self, name: str, bindings: list[ast.AST]) -> None:
        if bindings:
            self.needed.add(bindings[0])
        else:
            self.unbound.add(name)


class Globals(NamedTuple):
    """A star import binds "*"."""

    bound: set[str]
    read_at_once: set[str]
    read_in_functions: set[str]
    makes_call: bool


def globals_in(statements: list[ast.stmt]) -> Globals:
    names = Names(ast.Module(statements, []))
    found = Globals(
        set(), set(), set(), any(isinstance(x, ast.Call) and not s.is_deferred for x, s in names.scope.items())
    )
    found.bound.update(name for (scope, name), nodes in names.bindings.items() if scope is names.top and nodes)
    found.bound.update("*" for node in names.scope if isinstance(node, ast.alias) and node.name == "*")
    for (scope, name), reads in names.reads.items():
        for read in reads if scope is names.top else ():
            (found.read_in_functions if names.scope[read].is_deferred else found.read_at_once).add(name)
    return found
