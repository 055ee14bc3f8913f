"""The scripts that differ from one script in one respect, for `fuzz --around`. Nothing here runs them."""

import ast
import copy
from collections.abc import Callable, Iterator

from ..syntax.tree import FUNCTIONS, Edit, assignments, integer, last_name, rewrite, walk
from .literals import equal_integers
from .text import parse, unparse
from .unused import Script

# What it is called, and the edit. The name holds nothing of the user's.
Changes = Iterator[tuple[str, Edit]]

DTYPES = ("float16", "bfloat16", "float32", "float64", "int32", "int64", "bool", "complex64")
FACTORIES = {"arange", "empty", "eye", "full", "linspace", "ones", "rand", "randint", "randn", "tensor", "zeros"}
VIEWS = (
    "{}.clone()",
    "{}.unsqueeze(0)",
    "{}.unsqueeze(0).squeeze(0)",
    "{}[...]",
    "{}.transpose(0, -1)",
    "{}.flatten()",
)
COMPILE_KEYWORDS = (("dynamic", True), ("dynamic", False), ("fullgraph", True))
# Names that a compiler tends to handle in one place, or in places that were copied from each other.
SIBLINGS = [
    group.split()
    for group in (
        "list tuple set frozenset deque",
        "dict OrderedDict Counter",
        "keys values items",
        "append add appendleft remove discard",
        "pop popleft popitem clear reverse sort",
        "get pop setdefault",
        "extend update extendleft",
        "str repr format",
        "int float bool round abs",
        "min max sum any all len",
        "sorted reversed iter enumerate",
        "copy deepcopy",
        "Exception LookupError KeyError ValueError StopIteration RuntimeError",
        "no_grad enable_grad inference_mode",
        "ones zeros rand randn",
        "ones_like zeros_like rand_like",
        "sum mean prod amax logsumexp",
        "sin cos tanh exp relu sigmoid neg",
        "sin_ exp_ relu_ neg_ zero_",
        "add sub mul div maximum",
        "add_ sub_ mul_ div_ copy_",
        "clone contiguous detach",
        "view reshape expand",
        "grad jacrev jacfwd hessian",
        "BatchNorm1d InstanceNorm1d LayerNorm",
        "ReLU GELU SiLU Tanh Dropout",
        "SGD Adam AdamW RMSprop Adagrad",
        "train eval",
    )
]
OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitOr: "bitwise or",
}


def changed(node: ast.AST, **fields: object) -> Edit:
    other = copy.copy(node)
    vars(other).update(fields)
    return {node: [other]}


def with_keyword(call: ast.Call, name: str, value: str) -> Edit:
    others = [keyword for keyword in call.keywords if keyword.arg != name]
    return changed(call, keywords=[*others, ast.keyword(name, ast.parse(value, mode="eval").body)])


def is_factory(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node) in FACTORIES and ast.unparse(node).startswith("torch.")


def steps_of(script: Script) -> Iterator[ast.stmt]:
    functions = (node for node in walk(script.tree) if isinstance(node, FUNCTIONS) and node.name != "__init__")
    return (statement for function in functions for statement in function.body)


def views(script: Script) -> Changes:
    """The script's own names tell which variables hold tensors, as far as anything can before it runs."""
    stores = [each for node in walk(script.tree) for each in assignments(node)]
    tensors = {last_name(target) for _, target, value in stores if any(map(is_factory, ast.walk(value)))}
    for node in walk(script.tree):
        is_read = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
        for view in VIEWS if is_factory(node) or (is_read and last_name(node) in tensors) else ():
            yield view.format("x"), {node: [ast.parse(view.format(ast.unparse(node)), mode="eval").body]}


def operators(script: Script) -> Changes:
    for node in walk(script.tree):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            name, field = last_name(node), "id" if isinstance(node, ast.Name) else "attr"
            for other in {other: None for group in SIBLINGS if name in group for other in group if other != name}:
                yield f"{other} for {name}", changed(node, **{field: other})
        elif isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPERATORS:
            for kind, sign in OPERATORS.items():
                yield f"{sign} for {OPERATORS[type(node.op)]}", changed(node, op=kind())


def dtypes(script: Script) -> Changes:
    factories = [node for node in walk(script.tree) if isinstance(node, ast.Call) and is_factory(node)]
    named = [node for node in walk(script.tree) if isinstance(node, ast.Attribute) and node.attr in DTYPES]
    for dtype in DTYPES:
        edits = [with_keyword(call, "dtype", f"torch.{dtype}") for call in factories]
        yield dtype, {node: new for edit in edits for node, new in edit.items()}
        yield from ((f"{dtype} for one tensor", edit) for edit in edits)
        yield from ((f"{dtype} as an argument", changed(node, attr=dtype)) for node in named)


def numbers(script: Script) -> Changes:
    for value, nodes in equal_integers(script):
        for other in (0, value + 1, 2 * value + 1, 17):
            yield f"{other} for each {value}", {node: [ast.Constant(other)] for node in nodes}
    for node in walk(script.tree):
        if not isinstance(node, ast.Constant) or not isinstance(node.value, int | float):
            continue
        old = node.value
        others = [not old] if isinstance(old, bool) else [old + 1, old * 0, old * 0 - 1, old + 0.5]
        for new in [*others, True] if integer(node) is not None else others:
            yield f"{new} for {old}", {node: [ast.parse(repr(new), mode="eval").body]}


def situations(script: Script) -> Changes:
    for node in walk(script.tree):
        if isinstance(node, ast.Call) and node.func in script.compiled.mentions:
            for name, value in COMPILE_KEYWORDS:
                yield f"{name}={value}", with_keyword(node, name, repr(value))
    for statement in filter(script.compiled.runs_within, script.tree.body):
        if not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            yield "one more call", {statement: [copy.deepcopy(statement), copy.deepcopy(statement)]}
    for statement in steps_of(script):
        pause = ast.parse("torch._dynamo.graph_break()").body[0]
        yield "a graph break", {statement: [pause, copy.deepcopy(statement)]}


def further_steps(script: Script) -> Changes:
    for statement in steps_of(script):
        if not isinstance(statement, ast.Return):
            yield "a statement twice", {statement: [copy.deepcopy(statement), copy.deepcopy(statement)]}


TABLE: dict[str, Callable[[Script], Changes]] = {
    "views": views,
    "operators": operators,
    "dtypes": dtypes,
    "numbers": numbers,
    "situations": situations,
    "further steps": further_steps,
}


def neighbours(source: str) -> list[dict[str, str]]:
    script = Script(parse(source))
    found: dict[str, dict[str, str]] = {unparse(script.tree): {}}
    for respect, changes in TABLE.items():
        for change, edit in changes(script):
            text = unparse(rewrite(script.tree, edit))
            found.setdefault(text, {"text": text + "\n", "respect": respect, "change": change})
    return list(found.values())[1:]
