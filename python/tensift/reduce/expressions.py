"""Edits that replace an expression by a part of it, or take a wrapper off."""

import ast
from collections.abc import Iterator

from ..syntax.tree import DEFINITIONS, FUNCTIONS, SEQUENCES, Edit, holds_seed, last_name, pairs, removals, walk
from .unused import PLAIN_DECORATORS, Script

# Calls whose arguments describe a tensor, and so cannot stand in for it.
FACTORIES = {"rand", "randn", "randint", "randperm", "zeros", "ones", "empty", "full", "eye", "arange", "linspace"}
RESHAPING = {"view", "reshape", "expand", "repeat", "permute", "transpose", "unfold", "to", "split", "chunk"}
# Calls and attributes whose result is of another kind than any operand.
DESCRIBING = {"shape", "size", "dtype", "device", "ndim", "dim", "numel", "len", "range", "parameters", "items"}
CONTAINERS = {"Sequential", "Compose"}


def is_constant(node: ast.AST, script: Script) -> bool:
    """Literals, what is imported, such as `torch.float16`, and arithmetic on both."""
    if isinstance(node, ast.Name | ast.Attribute):
        return script.names.is_imported(node)
    if isinstance(node, ast.Tuple | ast.List | ast.Dict | ast.Set | ast.UnaryOp | ast.BinOp):
        return all(is_constant(child, script) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, ast.Constant)


def may_be_data(node: ast.expr, script: Script) -> bool:
    if is_constant(node, script) or isinstance(node, ast.Starred | ast.Lambda | ast.GeneratorExp):
        return False
    bindings = script.names.bindings_of(node)
    if last_name(node) in ("self", "super") or (last_name(node) in DESCRIBING and not bindings):
        return False
    values = [script.value_of(binding) for binding in bindings]
    is_fixed = [
        isinstance(binding, DEFINITIONS) or (value is not None and is_constant(value, script))
        for binding, value in zip(bindings, values, strict=True)
    ]
    return not bindings or not all(is_fixed)


def call_operands(call: ast.Call, script: Script) -> list[ast.expr]:
    name = last_name(call)
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    arguments = [item for each in call.args for item in (each.elts if isinstance(each, SEQUENCES) else [each])]
    if name in FACTORIES or name in DESCRIBING or script.compiled.is_wrapping(call):
        return []
    if name in RESHAPING:
        return arguments[:1] if script.names.is_imported(call.func) else receiver
    if name[:1].isupper():
        return [argument for argument in arguments if isinstance(argument, ast.Call)]
    return [*receiver, *arguments]


def operands(node: ast.AST, script: Script) -> list[ast.expr]:
    """The parts that could plausibly take the place of an expression."""
    parent = script.parent.get(node)
    parts: list[ast.expr] = []
    match node:
        case ast.IfExp(_, body, otherwise):
            return [body, otherwise]
        case ast.BinOp(left, _, right) if is_constant(node, script):
            return [left, right]
        case ast.Call(_, [ast.Name() as function, *_]) if parent and wraps(parent, node, script):
            # As in `compile(grad(function))`.
            if any(isinstance(binding, FUNCTIONS) for binding in script.names.bindings_of(function)):
                return [function]
            parts = call_operands(node, script)
        case ast.Call():
            parts = call_operands(node, script)
        case ast.Attribute(value, _, ast.Load()) | ast.Subscript(value, _, ast.Load()):
            is_callee = isinstance(parent, ast.Call) and parent.func is node
            parts = [] if is_callee or last_name(node) in DESCRIBING else [value]
        case ast.BinOp() | ast.BoolOp() | ast.UnaryOp() | ast.Compare():
            parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        case ast.Tuple(items) | ast.List(items) if isinstance(parent, ast.Return | ast.Lambda):
            parts = items
    return [part for part in parts if may_be_data(part, script)]


def wraps(parent: ast.AST, node: ast.AST, script: Script) -> bool:
    return isinstance(parent, ast.Call) and script.compiled.is_wrapping(parent) and node in parent.args


def outermost_calls(node: ast.AST) -> list[ast.expr]:
    return [part for part in walk(node, skip=(ast.Call,)) if isinstance(part, ast.Call) and part is not node]


def choices(script: Script) -> Iterator[list[Edit]]:
    compiled = script.compiled
    for node in walk(script.tree, skip=(ast.arguments, ast.JoinedStr)):
        if not isinstance(node, ast.expr) or holds_seed(node) or pairs(script.parent[node]):
            continue
        parts = operands(node, script)
        if isinstance(script.parent[node], ast.Expr):
            # No one reads the value, so any call in it will do, and anything else is the same as no statement.
            parts = [call for call in outermost_calls(node) if not compiled.is_wrapping(call)]
            parts = [call for call in parts if last_name(call) != "super"]
        if compiled.runs_within(node):
            parts = [part for part in parts if compiled.runs_within(part)]
        yield [{node: [part]} for part in parts]


def keep_first_operands(script: Script) -> Iterator[Edit]:
    for edits in choices(script):
        yield from edits[:1]


def keep_other_operands(script: Script) -> Iterator[Edit]:
    for edits in choices(script):
        yield from edits[1:]


def drop_layers(script: Script) -> Iterator[Edit]:
    for call in walk(script.tree):
        if isinstance(call, ast.Call) and len(call.args) > 1:
            are_layers = all(isinstance(each, ast.Call) and last_name(each)[:1].isupper() for each in call.args)
            if are_layers or last_name(call) in CONTAINERS:
                yield from removals(reversed(call.args))


def drop_decorators(script: Script) -> Iterator[Edit]:
    """And the annotations of functions that have no decorator to read them."""
    for node in walk(script.tree):
        if isinstance(node, DEFINITIONS):
            yield from removals(each for each in node.decorator_list if last_name(each) not in PLAIN_DECORATORS)
            for decorator in node.decorator_list:
                if isinstance(decorator, ast.Call) and last_name(decorator) == "compile" and not decorator.keywords:
                    yield {decorator: [decorator.func]}
        if isinstance(node, FUNCTIONS) and not node.decorator_list:
            annotations = [node.returns, *(each.annotation for each in walk(node.args) if isinstance(each, ast.arg))]
            if any(annotations):
                yield {annotation: [] for annotation in annotations if annotation}
