"""What a minimal script does, apart from its names and numbers. Two that do the same and fail alike are one bug."""

import ast

from ..syntax.names import Names
from ..syntax.tree import FUNCTIONS

# Every script has some of these.
COMMON = (ast.Name, ast.Constant, ast.Return, ast.Expr, ast.Assign, ast.Tuple, ast.Call, ast.Attribute, ast.Pass)
COMMON_TOO = (ast.BinOp, ast.Import, ast.ImportFrom, *FUNCTIONS)


def uses_of(source: str) -> list[str]:
    """Its methods, keywords, library names and kinds of syntax. Nothing if they are too few to tell bugs apart."""
    tree = ast.parse(source)
    names = Names(tree)
    own = {node.name for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
    own |= {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    inside = {inner for node in ast.walk(tree) if isinstance(node, FUNCTIONS) for inner in ast.walk(node)}
    uses = set()
    for node in ast.walk(tree):
        # Outside its functions, PyTorch's own only make the inputs.
        if isinstance(node, ast.Attribute) and (node in inside or ast.unparse(node.value) != "torch"):
            uses |= {node.attr} - own
        elif isinstance(node, ast.Name) and not names.bindings_of(node):
            uses.add(node.id)
        elif isinstance(node, ast.FunctionDef) and node.name.startswith("__"):
            uses.add(node.name)
        elif isinstance(node, ast.keyword) and node.arg and node.arg != "backend":
            uses.add(f"{node.arg}=")
        elif isinstance(node, (ast.stmt, ast.expr)) and not isinstance(node, COMMON + COMMON_TOO):
            uses.add(type(node).__name__)
    return sorted(uses) if len(uses) > 1 else []
