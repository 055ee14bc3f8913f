"""Edits that replace control flow by one path through it."""

import ast
from collections.abc import Iterator, Sequence

from ..syntax.tree import DEFINITIONS, SEQUENCES, Edit, assign, holds_seed, literal_range, removals, walk
from .unused import Script, parts_of

LOOPS = (ast.For, ast.While)
# Longer loops are shortened first.
MAX_ITERATIONS_OFFERED = 8


def is_main_guard(node: ast.If) -> bool:
    return ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")


def path_of_try(node: ast.Try) -> list[ast.stmt]:
    return [*node.body, *node.orelse, *node.finalbody]


def iterated_values(node: ast.expr) -> list[ast.expr]:
    """Empty if unknown. Of a long loop, only both ends."""
    if (numbers := literal_range(node)) is not None:
        few = numbers if len(numbers) <= MAX_ITERATIONS_OFFERED else (numbers[0], numbers[-1])
        return [ast.Constant(number) for number in few]
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return [item for item in items if not isinstance(item, ast.Starred)]
        case ast.Call(ast.Attribute(ast.Dict(keys, values), "items"), []):
            return [ast.Tuple([key, value], ast.Load()) for key, value in zip(keys, values, strict=True) if key]
        case ast.Call(ast.Name("enumerate"), [ast.Tuple(items) | ast.List(items)], []):
            return [ast.Tuple([ast.Constant(index), item], ast.Load()) for index, item in enumerate(items)]
    return []


def single_iteration(loop: ast.For | ast.While, start: Sequence[ast.stmt]) -> Edit:
    jumps = [node for node in walk(loop, skip=(*LOOPS, *DEFINITIONS)) if isinstance(node, ast.Break | ast.Continue)]
    edit: Edit = {jump: [] for jump in jumps}
    return {**edit, loop: [*start, *loop.body]}


def iterations(loop: ast.For, script: Script) -> list[Edit]:
    if not any(map(script.names.is_read, parts_of(loop.target))):
        return [single_iteration(loop, [])]
    values = sorted(iterated_values(loop.iter), key=lambda value: not script.compiled.carries(value))
    return [single_iteration(loop, [assign(loop.target, value)]) for value in values[:MAX_ITERATIONS_OFFERED]]


def paths(node: ast.AST, script: Script) -> list[Edit]:
    """The likeliest first."""
    match node:
        case ast.If(_, body, otherwise):
            branches = [body, otherwise] if otherwise else [body]
            branches.sort(key=lambda branch: not any(map(script.compiled.runs_within, branch)))
            return [{node: branch} for branch in branches]
        case ast.Try(_, handlers):
            rescues = [handler.body for handler in handlers if script.compiled.runs_within(handler)]
            return [{node: path} for path in [path_of_try(node), *rescues]]
        case ast.With(items, body) if not any(map(holds_seed, items)):
            return [{node: body}, *removals(items if len(items) > 1 else [])]
        case ast.Match(_, cases):
            return [{node: case.body} for case in cases]
        case ast.While():
            return [single_iteration(node, [])]
        case ast.For():
            return iterations(node, script)
    return []


def unwrap_blocks(script: Script) -> Iterator[Edit]:
    for node in walk(script.tree):
        yield from paths(node, script)[:1]


def take_other_paths(script: Script) -> Iterator[Edit]:
    for node in walk(script.tree):
        yield from paths(node, script)[1:]


def shorten_loops(script: Script) -> Iterator[Edit]:
    for loop in walk(script.tree):
        if not isinstance(loop, ast.For | ast.comprehension):
            continue
        numbers = literal_range(loop.iter)
        if isinstance(loop.iter, SEQUENCES) and len(loop.iter.elts) > 1:
            yield from removals(loop.iter.elts)
        elif numbers is not None and len(numbers) > 2:
            middle = (len(numbers) + 1) // 2
            parts = [numbers[:2], numbers[:middle]]
            if any(map(script.names.is_read, parts_of(loop.target))):
                parts.append(numbers[-middle:])
            for part in parts:
                yield {loop.iter: [range_call(part)]}


def range_call(numbers: range) -> ast.expr:
    text = f"range({numbers.stop})" if (numbers.start, numbers.step) == (0, 1) else repr(numbers)
    return ast.parse(text, mode="eval").body
