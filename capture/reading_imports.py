"""Adds the imports that a reporter took for granted."""

import ast
import sys

from reading_syntax import IMPORTS, first_line, is_future_import, is_string, names_in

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
        names = names_in([node])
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


def with_imports(source: str, tree: ast.Module, imports: list[str]) -> str:
    """Moves no line to another number if that can be helped."""
    lines = source.split("\n")
    heading = [
        node for index, node in enumerate(tree.body) if is_future_import(node) or (not index and is_string(node))
    ]
    first = tree.body[len(heading)]
    row = first_line(first) - 1
    blanks = [
        index for index in range((heading[-1].end_lineno or 0) if heading else 0, row) if not lines[index].strip()
    ]
    if blanks:
        rows = blanks[-len(imports) :]
        for index, line in zip(rows, [*imports[: len(rows) - 1], "; ".join(imports[len(rows) - 1 :])], strict=True):
            lines[index] = line
    elif hasattr(first, "body") or isinstance(first, ast.Match):
        lines[row:row] = imports
    else:
        column = len(lines[row].encode()[: first.col_offset].decode())
        lines[row] = lines[row][:column] + "; ".join([*imports, lines[row][column:]])
    return "\n".join(lines)
