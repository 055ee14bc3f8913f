"""The edits among which the delta debugger chooses when it reduces a script. Nothing here runs the script."""

import ast
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from ..syntax.tree import Edit, literal_range, merge, rewrite
from . import blocks, calls, expressions, literals, statements, variables
from .text import formatted, parse, unparse
from .unused import Script, sweep

# Most edits of a nearly reduced script fail, and then trying two or three together only adds runs.
SHORTEST_RANGE = 4


class Pass(NamedTuple):
    edits: Callable[[Script], Iterable[Edit]]
    alternatives: bool = False
    # Whether a call whose result the edit leaves unused goes too, though it may have had an effect.
    sweeps_calls: bool = True


TABLE = {
    "drop_all_scaffolding": Pass(statements.drop_all_scaffolding),
    "drop_checks": Pass(statements.drop_checks),
    "drop_statements": Pass(statements.drop_statements),
    "unwrap_blocks": Pass(blocks.unwrap_blocks),
    "inline_functions": Pass(calls.inline_functions),
    "halve_functions": Pass(statements.halve_functions, alternatives=True),
    "bypass_assignments": Pass(variables.bypass_assignments),
    "shorten_loops": Pass(blocks.shorten_loops),
    "take_other_paths": Pass(blocks.take_other_paths, alternatives=True),
    "return_early": Pass(statements.return_early, alternatives=True),
    "drop_statements_keeping_calls": Pass(statements.drop_statements, sweeps_calls=False),
    "drop_targets": Pass(statements.drop_targets),
    "drop_layers": Pass(expressions.drop_layers),
    "keep_first_operands": Pass(expressions.keep_first_operands),
    "keep_other_operands": Pass(expressions.keep_other_operands, alternatives=True),
    "drop_parameters": Pass(calls.drop_parameters),
    "drop_keywords": Pass(calls.drop_keywords),
    "drop_decorators": Pass(expressions.drop_decorators),
    "inline_names": Pass(variables.inline_names),
    "drop_seeds": Pass(statements.drop_seeds),
    "drop_columns": Pass(literals.drop_columns),
    "drop_items": Pass(literals.drop_items),
    "equal_integers_to_one": Pass(partial(literals.shrink_equal_integers, literals.to_one)),
    "equal_integers_to_two": Pass(partial(literals.shrink_equal_integers, literals.to_two)),
    "equal_integers_to_half": Pass(partial(literals.shrink_equal_integers, literals.to_half)),
    "integers_to_one": Pass(partial(literals.shrink_integers, literals.to_one)),
    "integers_to_two": Pass(partial(literals.shrink_integers, literals.to_two)),
    "integers_to_half": Pass(partial(literals.shrink_integers, literals.to_half)),
}


def passes() -> list[str]:
    return list(TABLE)


def tidy(source: str) -> str:
    return formatted(unparse(parse(source)))


def count(source: str, name: str) -> int:
    return len(edits_of(analyse(source), name))


def apply(source: str, name: str, first: int, last: int) -> str | None:
    """The tidied source after edits first..last-1 of a pass, or None if that is not worth a run."""
    before = analyse(source)
    chosen = edits_of(before, name)[first:last]
    if len(chosen) != 1 and (TABLE[name].alternatives or len(chosen) < SHORTEST_RANGE):
        return None
    edit = merge(chosen)
    if edit is None:
        return None
    try:
        text = unparse(sweep(before, rewrite(before.tree, edit), TABLE[name].sweeps_calls))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(text, "<candidate>", "exec", dont_inherit=True)
        after = Script(parse(text))
    except (SyntaxError, RecursionError):
        return None
    if after.names.unbound - before.names.unbound or (before.uses_compiler() and not after.uses_compiler()):
        return None
    return formatted(text) if complexity(after.tree) < complexity(before.tree) else None


def complexity(tree: ast.AST) -> tuple[int, int]:
    """The number of nodes, then the sum of the integers. Neither can fall for ever."""
    nodes = magnitude = 0
    pending = [tree]
    while pending:
        node = pending.pop()
        nodes += not isinstance(node, ast.expr_context)
        if (values := literal_range(node)) is not None:
            # By its length, so that the upper half of a range is simpler than the whole.
            nodes, magnitude = nodes + 2, magnitude + len(values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, int):
            magnitude += abs(node.value)
        else:
            pending.extend(ast.iter_child_nodes(node))
    return nodes, magnitude


@lru_cache(maxsize=1)
def analyse(source: str) -> Script:
    return Script(parse(source))


@lru_cache(maxsize=1)
def edits_of(script: Script, name: str) -> list[Edit]:
    return list(TABLE[name].edits(script))
