"""Edits that need to know which function of the script a call reaches."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..syntax.tree import DEFINITIONS, Edit, assign, last_name, walk
from .unused import Script

Function = ast.FunctionDef | ast.Lambda
# Methods that return their module.
CHAINING = ("eval", "train", "to", "cpu", "cuda", "half", "float", "double", "bfloat16", "requires_grad_")


def methods(owner: ast.ClassDef, *names: str) -> list[Function]:
    return [method for method in owner.body if isinstance(method, ast.FunctionDef) and method.name in names]


def callees(node: ast.AST | None, script: Script, seen: tuple[ast.AST, ...] = ()) -> list[Function]:
    """The functions that calling the value of this node may reach."""
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        return [node]
    if isinstance(node, ast.ClassDef):
        return methods(node, "__init__")
    if node is None:
        return []
    if not isinstance(node, ast.Call):
        bindings = [binding for binding in script.names.bindings_of(node) if binding not in seen]
        values = [each if isinstance(each, DEFINITIONS) else script.value_of(each) for each in bindings]
        return [function for value in values for function in callees(value, script, (*seen, *bindings))]
    if script.compiled.is_wrapping(node) and node.args:
        return callees(node.args[0], script, seen)
    if isinstance(node.func, ast.Attribute) and node.func.attr in CHAINING:
        return callees(node.func.value, script, seen)
    owners = [owner for owner in script.names.bindings_of(node.func) if isinstance(owner, ast.ClassDef)]
    return [method for owner in owners for method in methods(owner, "forward", "__call__")]


def call_sites(script: Script) -> dict[Function, list[ast.Call]]:
    sites = defaultdict(list)
    for call in walk(script.tree):
        if isinstance(call, ast.Call):
            for function in dict.fromkeys(callees(call.func, script)):
                sites[function].append(call)
    return sites


def parameters(function: Function) -> dict[ast.arg, ast.expr | None]:
    """Those that a caller passes, each with its default."""
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = [*[None] * (len(positional) - len(signature.defaults)), *signature.defaults, *signature.kw_defaults]
    every = zip([*positional, *signature.kwonlyargs], defaults, strict=True)
    return {parameter: default for parameter, default in every if parameter.arg not in ("self", "cls")}


def arguments(function: Function, call: ast.Call) -> dict[ast.arg, ast.expr | ast.keyword] | None:
    """None if the call unpacks its arguments."""
    if any(isinstance(each, ast.Starred) for each in call.args) or any(word.arg is None for word in call.keywords):
        return None
    positional = [each for each in parameters(function) if each not in function.args.kwonlyargs]
    named = {each: word for each in parameters(function) for word in call.keywords if word.arg == each.arg}
    return {**dict(zip(positional, call.args, strict=False)), **named}


def drop_parameters(script: Script) -> Iterator[Edit]:
    for function, calls in call_sites(script).items():
        passed = [each for call in calls if (each := arguments(function, call)) is not None]
        for parameter, default in parameters(function).items():
            # A keyword-only parameter without a default has no node that would keep the defaults aligned.
            is_removable = default or (len(passed) == len(calls) and parameter not in function.args.kwonlyargs)
            if is_removable and not script.names.is_read(parameter):
                yield {node: [] for node in [parameter, default, *(each.get(parameter) for each in passed)] if node}


def drop_keywords(script: Script) -> Iterator[Edit]:
    for call in walk(script.tree):
        if isinstance(call, ast.Call) and call.keywords:
            signatures = [parameters(function) for function in callees(call.func, script)]
            required = {each.arg for signature in signatures for each, default in signature.items() if not default}
            for word in call.keywords:
                if word.arg not in required and last_name(word.value) != "manual_seed":
                    yield {word: []}


def inline_functions(script: Script) -> Iterator[Edit]:
    """Puts the body of a function in place of its one use, where that is the whole value of a statement."""
    for function in walk(script.tree):
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            continue
        reads = script.names.reads[script.names.variable[function]]
        if len(reads) != 1 or not isinstance(reads[0], ast.Name) or reads[0] in ast.walk(function):
            continue
        call = script.parent[reads[0]]
        if isinstance(call, ast.Call) and call.func is reads[0] and (body := inlined(function, call, script)):
            declarations: Edit = {node: [] for node in function.body if isinstance(node, ast.Global)}
            yield {**declarations, function: [], script.parent[call]: body}


def inlined(function: ast.FunctionDef, call: ast.Call, script: Script) -> list[ast.stmt]:
    """Empty where that cannot be done."""
    body, last = function.body, function.body[-1]
    exits = [node for node in walk(function, DEFINITIONS) if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom)]
    passed = arguments(function, call)
    if passed is None or exits not in ([], [last]):
        return []
    start: list[ast.stmt] = []
    for parameter, default in parameters(function).items():
        argument = passed.get(parameter, default)
        if argument is None:
            return []
        value = argument.value if isinstance(argument, ast.keyword) else argument
        start.append(assign(ast.Name(parameter.arg, ast.Store()), value))
    result: ast.expr = ast.Constant(None)
    if isinstance(last, ast.Return):
        body, result = body[:-1], last.value or result
    match script.parent[call]:
        case ast.Expr():
            return [*start, *body, ast.Expr(result)]
        case ast.Return():
            return [*start, *body, ast.Return(result)]
        case ast.Assign([target]):
            return [*start, *body, ast.copy_location(assign(target, result), script.parent[call])]
    return []
