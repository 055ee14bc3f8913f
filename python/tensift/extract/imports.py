"""Adds the imports that a reporter took for granted."""

import ast
import sys
from collections.abc import Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from ..syntax.names import globals_in
from ..syntax.tree import IMPORTS

MODULES = (
    "torch os sys math time random copy functools itertools operator contextlib collections dataclasses typing "
    "warnings logging traceback tempfile unittest gc re io json numpy pytest triton torchvision"
)
ALIASES = {
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "optim": "torch.optim",
    "dist": "torch.distributed",
    "dynamo": "torch._dynamo",
    "inductor_config": "torch._inductor.config",
    "fwAD": "torch.autograd.forward_ad",
    "pytree": "torch.utils._pytree",
    "np": "numpy",
    "tl": "triton.language",
}
MEMBERS = {
    "torch": "Tensor",
    "torch.nn": "Parameter",
    "torch.testing": "assert_close make_tensor",
    "torch._dynamo.testing": "rand_strided",
    "torch.fx.experimental.proxy_tensor": "make_fx",
    "torch.nn.attention.flex_attention": "flex_attention create_block_mask",
    "math": "inf nan",
    "copy": "deepcopy",
    "functools": "partial",
    "dataclasses": "dataclass",
    "contextlib": "contextmanager nullcontext",
    "collections": "OrderedDict defaultdict namedtuple",
    "typing": "Any Callable Dict List NamedTuple Optional Sequence Tuple Union",
}
USUAL_IMPORTS = {
    **{module: f"import {module}" for module in MODULES.split()},
    **{alias: f"import {module} as {alias}" for alias, module in ALIASES.items()},
    **{name: f"from {module} import {name}" for module, names in MEMBERS.items() for name in names.split()},
}


def is_foreign(module: str | None) -> bool:
    """Such a module may be the user's own, and may hold anything."""
    package = (module or "").partition(".")[0]
    return package not in sys.stdlib_module_names and package not in MODULES.split()


def missing_imports(tree: ast.Module) -> list[str]:
    bound: set[str] = set()
    read: set[str] = set()
    imported_too_late: set[str] = set()
    read_so_far: set[str] = set()
    for node in tree.body:
        names = globals_in([node])
        if isinstance(node, IMPORTS):
            # Of two blocks, only the second may have the import.
            imported_too_late |= (names.bound & read_so_far) - bound
        bound |= names.bound
        read_so_far |= names.read_at_once
        read |= names.read_at_once | names.read_in_functions
    missing = (read - bound) | imported_too_late
    lines = [line for name, line in USUAL_IMPORTS.items() if name in missing]
    if "*" not in bound:
        return lines
    starred = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"]
    return [] if any(is_foreign(node.module) for node in starred) else [x for x in lines if x.startswith("import")]


def is_heading(statement: cst.BaseStatement, index: int) -> bool:
    docstring = m.Expr(m.SimpleString() | m.ConcatenatedString())
    first = m.ImportFrom(m.Name("__future__")) | docstring if index == 0 else m.ImportFrom(m.Name("__future__"))
    return m.matches(statement, m.SimpleStatementLine([first, m.ZeroOrMore()]))


def with_imports(source: str, imports: list[str]) -> str:
    """Moves no line to another number if that can be helped, since notes and tracebacks name them."""
    module = cst.parse_module(source)
    index = next(index for index, statement in enumerate(module.body) if not is_heading(statement, index))
    first = module.body[index]
    above: list[Any] = [*(first.leading_lines if index else module.header)]
    blanks = [row for row, line in enumerate(above) if line.comment is None][-len(imports) :]
    if blanks:
        lines = [*imports[: len(blanks) - 1], "; ".join(imports[len(blanks) - 1 :])]
        for row, line in zip(blanks, lines, strict=True):
            above[row] = cst.parse_statement(line)
    elif isinstance(first, cst.SimpleStatementLine):
        first = first.with_changes(body=[*simple_statements("; ".join(imports)), *first.body])
    else:
        above += map(cst.parse_statement, imports)
    body = [*module.body[:index], *above, first.with_changes(leading_lines=[]), *module.body[index + 1 :]]
    return module.with_changes(header=module.header if index else [], body=body).code


def simple_statements(line: str) -> Sequence[cst.BaseSmallStatement]:
    return cst.ensure_type(cst.parse_statement(line), cst.SimpleStatementLine).body
