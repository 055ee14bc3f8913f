"""Tells from a decomposition's source whether it, or a helper that it calls, treats a GPU otherwise than the CPU."""

import ast
import functools
import importlib
import inspect
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any, NamedTuple

# A function from elsewhere counts only if it is handed a device. The others would lead through all of PyTorch.
DECOMPOSITION_MODULES = ("torch._decomp", "torch._refs", "torch._inductor.decomposition")


class Reading(NamedTuple):
    asks: bool
    helpers: list[FunctionType]


def is_device(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(owner, "type"):
            return is_device(owner)
        case ast.Name(name) | ast.Attribute(_, name):
            return name in ("device", "device_type")
    return False


def asks(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(_, "is_cpu" | "is_cuda"):
            return True
        case ast.Compare():
            return any(isinstance(part, ast.Constant) and part.value in ("cpu", "cuda") for part in ast.walk(node))
        # Such as an index into a table of backends.
        case ast.Call(_, arguments):
            return any(isinstance(x, ast.Attribute) and x.attr == "type" and is_device(x) for x in arguments)
        case ast.Assign(_, ast.Attribute(owner, "type")):
            return is_device(owner)
    return False


def only_rejects(node: ast.AST) -> bool:
    match node:
        case ast.Assert() | ast.Raise() | ast.If(_, [ast.Raise()], []):
            return True
        case ast.Call(ast.Attribute(ast.Name("torch"), name)):
            return name.startswith("_check")
    return False


def parts_of(node: ast.AST) -> Iterator[ast.AST]:
    if not only_rejects(node):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from parts_of(child)


def value_of(node: ast.AST, namespace: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        owner = value_of(node.value, namespace)
        return vars(owner).get(node.attr) if inspect.ismodule(owner) else None
    return namespace.get(node.id) if isinstance(node, ast.Name) else None


def function_behind(value: Any) -> FunctionType | None:
    while isinstance(value, functools.partial):
        value = value.func
    function = inspect.unwrap(value) if inspect.isroutine(value) else None
    return function if isinstance(function, FunctionType) else None


def namespace_of(function: FunctionType, nodes: list[ast.AST]) -> dict[str, Any]:
    namespace = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = importlib.import_module("." * node.level + (node.module or ""), namespace["__package__"])
                namespace |= {alias.asname or alias.name: vars(module).get(alias.name) for alias in node.names}
    return namespace


@functools.cache
def read(function: FunctionType) -> Reading:
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return Reading(False, [])
    body = definition.body if isinstance(definition, ast.FunctionDef) else [definition]
    nodes = [part for statement in body for part in parts_of(statement)]
    namespace = namespace_of(function, nodes)
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    given_device = {call.func for call in calls if any(map(is_device, [*call.args, *(x.value for x in call.keywords)]))}
    helpers = [
        helper
        for node in nodes
        if (helper := function_behind(value_of(node, namespace)))
        and (node in given_device or helper.__module__.startswith(DECOMPOSITION_MODULES))
    ]
    return Reading(any(map(asks, nodes)), helpers)


@functools.cache
def depends_on_device(decomposition: Any) -> bool:
    reached = list(filter(None, [function_behind(decomposition)]))
    for function in reached:
        if read(function).asks:
            return True
        reached += set(read(function).helpers).difference(reached)
    return False
