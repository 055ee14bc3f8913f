"""Turns a script into a tree, and a tree into canonical text."""

import ast
import io
import tokenize
import warnings
from itertools import accumulate, pairwise

from script_edits_tree import DEFINITIONS, rewrite

IMPORTS = (ast.Import, ast.ImportFrom)


def parse(source: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return without_filler(ast.parse(source.removeprefix("\ufeff")))


def without_filler(tree: ast.Module) -> ast.Module:
    """Drops docstrings and `pass`. A block that needs the latter gets it back."""
    filler = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    return rewrite(tree, {node: [] for node in filler})


def render(tree: ast.Module) -> str:
    body = ast.fix_missing_locations(without_filler(tree)).body
    gaps = [*(blank_lines(above, below) for above, below in pairwise(body)), 0]
    text = "".join(ast.unparse(node) + "\n" * (1 + gap) for node, gap in zip(body, gaps, strict=False))
    return restyle(with_bare_tuples(text))


def blank_lines(above: ast.stmt, below: ast.stmt) -> int:
    if isinstance(above, DEFINITIONS) or isinstance(below, DEFINITIONS):
        return 2
    return int(isinstance(above, IMPORTS) and not isinstance(below, IMPORTS))


def with_bare_tuples(text: str) -> str:
    """Writes `a, b = x, y` and `return x, y` without the parentheses that ast.unparse adds."""
    # Columns count bytes.
    lines = [bytearray(line) for line in text.encode().split(b"\n")]
    parentheses = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        statements = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assign | ast.Return | ast.For)]
    for node in (child for statement in statements for child in ast.iter_child_nodes(statement)):
        if isinstance(node, ast.Tuple) and len(node.elts) > 1 and node.lineno == node.end_lineno:
            first = node.elts[0]
            if node.col_offset < first.col_offset and not isinstance(first, ast.Yield | ast.YieldFrom | ast.NamedExpr):
                parentheses += [(node.lineno, node.col_offset), (node.lineno, (node.end_col_offset or 0) - 1)]
    for row, column in sorted(parentheses, reverse=True):
        del lines[row - 1][column]
    return b"\n".join(lines).decode()


def restyle(text: str) -> str:
    """Mends the habits of ast.unparse: single quotes, a blank line that opens a block, and `lambda :`."""
    line_starts = [0, *accumulate(len(line) for line in io.StringIO(text))]
    characters = list(text)
    open_strings: list[int] = []
    previous = ""
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        start, end = (line_starts[min(row, len(line_starts)) - 1] + column for row, column in (token.start, token.end))
        kind = tokenize.tok_name[token.type]
        # From Python 3.12 on, an f-string is many tokens.
        if kind == "STRING" or kind.endswith("STRING_START"):
            open_strings.append(start)
        if kind == "STRING" or kind.endswith("STRING_END"):
            start = open_strings.pop()
            literal = text[start:end]
            if not open_strings and '"' not in literal and not literal.endswith("'''"):
                characters[start + literal.index("'")] = characters[end - 1] = '"'
        elif kind == "NL" and text.endswith(":\n", 0, start):
            characters[start] = ""
        elif (previous, token.string) == ("lambda", ":") and text[start - 1] == " ":
            characters[start - 1] = ""
        previous = token.string
    return "".join(characters)
