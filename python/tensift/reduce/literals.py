"""Edits that shorten literal containers and shrink integers."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator

from ..syntax.tree import SEQUENCES, Edit, holds_seed, integer, is_seed, last_name, pairs, removals, walk
from .expressions import is_constant
from .unused import Script

# The integers that these take name axes: a smaller one is no simpler.
AXIS_CALLS = {"permute", "transpose", "movedim", "squeeze", "unsqueeze", "flatten", "size", "mark_dynamic"}
AXIS_KEYWORDS = {"dim", "dims", "axis", "dim1", "dim2", "start_dim", "end_dim"}


def is_row(node: ast.AST, script: Script) -> bool:
    """Whether it has siblings that it must stay as long as."""
    parent = script.parent[node]
    return (
        isinstance(parent, SEQUENCES) and len(parent.elts) > 1 and all(type(row) is type(node) for row in parent.elts)
    )


def drop_columns(script: Script) -> Iterator[Edit]:
    """Drops one position from all constant lists of one length, such as the rows of a matrix."""
    by_length = defaultdict(list)
    for node in walk(script.tree):
        if isinstance(node, ast.List) and len(node.elts) > 1 and is_constant(node, script):
            by_length[len(node.elts), isinstance(node.elts[0], ast.List)].append(node.elts)
    for rows in by_length.values():
        if len(rows) > 1:
            for column in zip(*rows, strict=True):
                yield {item: [] for item in column}


def drop_items(script: Script) -> Iterator[Edit]:
    for node in walk(script.tree):
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if key and not holds_seed(value):
                    yield {key: [], value: []}
        elif isinstance(node, (*SEQUENCES, ast.Set)) and len(node.elts) > 1:
            is_unpacked = isinstance(getattr(node, "ctx", None), ast.Store) or pairs(script.parent[node])
            if not is_unpacked and not is_row(node, script) and last_name(script.parent[node]) not in AXIS_CALLS:
                yield from removals(item for item in node.elts if not holds_seed(item))


def to_one(value: int) -> int:
    return 1


def to_two(value: int) -> int:
    return 2


def to_half(value: int) -> int:
    """Leaves alone what the other two have covered."""
    return value // 2 if value // 2 > 2 else value


def is_size(node: ast.AST, script: Script) -> bool:
    user = script.parent[node]
    while isinstance(user, (*SEQUENCES, ast.UnaryOp)):
        user = script.parent[user]
    if isinstance(user, ast.keyword):
        return user.arg not in AXIS_KEYWORDS
    return last_name(user) not in AXIS_CALLS


def equal_integers(script: Script) -> list[tuple[int, list[ast.AST]]]:
    """The largest first."""
    seeds = [part for node in ast.walk(script.tree) if is_seed(node) for part in ast.walk(node)]
    seed_values = {script.value_of(binding) for part in seeds for binding in script.names.bindings_of(part)}
    groups: dict[int, list[ast.AST]] = defaultdict(list)
    for node in walk(script.tree):
        value = integer(node)
        if isinstance(node, ast.Constant) and value and node not in seed_values and is_size(node, script):
            groups[value].append(node)
    return sorted(groups.items(), key=lambda group: -group[0])


def shrink_equal_integers(shrink: Callable[[int], int], script: Script) -> Iterator[Edit]:
    for value, nodes in equal_integers(script):
        if shrink(value) < value:
            yield {node: [ast.Constant(shrink(value))] for node in nodes}


def shrink_integers(shrink: Callable[[int], int], script: Script) -> Iterator[Edit]:
    for value, nodes in equal_integers(script):
        if shrink(value) < value and len(nodes) > 1:
            for node in nodes:
                yield {node: [ast.Constant(shrink(value))]}
