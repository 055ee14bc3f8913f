"""What an edit is, how it is applied, and small questions about syntax."""

import ast
import copy
import sys
from collections.abc import Iterable, Iterator, Sequence

# What takes the place of each node. A replacement is edited in its turn, so that nested edits combine.
Edit = dict[ast.AST, Sequence[ast.AST]]

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
SEQUENCES = (ast.Tuple, ast.List)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def removals(nodes: Iterable[ast.AST]) -> list[Edit]:
    """One edit for each."""
    return [{node: []} for node in nodes]


def merge(edits: Iterable[Edit]) -> Edit | None:
    """None if two of the edits want different things of one node."""
    merged: Edit = {}
    for edit in edits:
        for node, replacement in edit.items():
            if merged.setdefault(node, replacement) != replacement:
                return None
    return merged


def rewrite(tree: ast.Module, edit: Edit) -> ast.Module:
    """An edited copy. Nodes keep their positions."""

    def copies(node: object) -> list[object]:
        while isinstance(node, ast.AST) and len(edit.get(node, ())) == 1:
            node = edit[node][0]
        if not isinstance(node, ast.AST) or isinstance(node, ast.expr_context):
            return [node]
        if node in edit:
            return [each for replacement in edit[node] for each in copies(replacement)]
        clone = copy.copy(node)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                items = [each for item in value for each in copies(item)]
                needs_pass = not items and field == "body" and node is not tree
                setattr(clone, field, [ast.Pass()] if needs_pass else items)
            else:
                setattr(clone, field, next(iter(copies(value)), None))
        return [*mended(clone)]

    (result,) = copies(tree)
    assert isinstance(result, ast.Module)
    return result


def mended(node: ast.AST) -> list[ast.AST]:
    """Clears up what is left of a statement that lost its parts."""
    match node:
        case ast.Import(names=[]) | ast.ImportFrom(names=[]) | ast.Assign([ast.Tuple([])], ast.Tuple([])):
            return []
        case ast.Assign([ast.Tuple([ast.Name() | ast.Attribute() as target])], ast.Tuple([value])) if pairs(node):
            node.targets, node.value = [target], value
    return [node]


def pairs(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """The targets and values of `a, b = x, y`."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            if not any(isinstance(item, ast.Starred) for item in [*targets, *values]):
                return list(zip(targets, values, strict=True))
    return []


def assignments(node: ast.AST) -> list[tuple[ast.AST, ast.expr, ast.expr]]:
    """Each target with its value, after the node that stands for both: the statement, or one value of several."""
    match node:
        case ast.Assign() if pairs(node):
            return [(value, target, value) for target, value in pairs(node)]
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            return [(node, target, value)]
    return []


def assign(target: ast.expr, value: ast.expr) -> ast.Assign:
    return ast.Assign(targets=[target], value=value)


def walk(root: ast.AST, skip: tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """In source order, without entering nodes of the skipped types or calls that set a seed."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not is_seed(node):
            yield node
            if node is root or not isinstance(node, skip):
                pending.extend(reversed(list(ast.iter_child_nodes(node))))


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` and for `a.b.c()`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""


def root_of(node: ast.AST) -> ast.AST:
    """`a` for `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node


def imported_packages(tree: ast.AST) -> set[str]:
    modules = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module}
    return {module.partition(".")[0] for module in modules}


def is_seed(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr | ast.Assign) else node
    return isinstance(call, ast.Call) and last_name(call) == "manual_seed"


def holds_seed(node: ast.AST) -> bool:
    return any(map(is_seed, ast.walk(node)))


def integer(node: ast.AST) -> int | None:
    match node:
        case ast.Constant(int(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


def literal_range(node: ast.AST) -> range | None:
    match node:
        case ast.Call(ast.Name("range"), arguments, []) if 1 <= len(arguments) <= 3:
            bounds = [bound for bound in map(integer, arguments) if bound is not None and abs(bound) < sys.maxsize // 2]
            if len(bounds) == len(arguments) and bounds[2:] != [0]:
                return range(*bounds)
    return None
