"""Brings a script's own modules into it, so that they are reduced with it and its repro stands alone."""

import ast
import tokenize
from pathlib import Path


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


class Inlining(ast.NodeTransformer):
    """All share one namespace afterwards. A name that two have may change the bug, which the caller checks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inlined: set[str] = set()
        # The names under which whole modules were imported.
        self.prefixes: set[str] = set()
        self.futures: list[ast.stmt] = []

    def is_sibling(self, module: str | None) -> bool:
        return module is not None and (self.folder / f"{module}.py").is_file()

    def body_of(self, module: str) -> list[ast.stmt]:
        if module in self.inlined:
            return []
        self.inlined.add(module)
        with tokenize.open(self.folder / f"{module}.py") as file:
            tree = ast.parse(file.read())
        tree.body = [node for node in tree.body if not is_main_guard(node)]
        return list(self.visit(tree).body)

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for alias in node.names:
            if self.is_sibling(alias.name):
                self.prefixes.add(alias.asname or alias.name)
            statements += self.body_of(alias.name) if self.is_sibling(alias.name) else [ast.Import([alias])]
        return statements

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.module == "__future__":
            self.futures.append(node)
            return []
        if node.module is None or not self.is_sibling(node.module):
            return [node]
        renamings = [ast.parse(f"{alias.asname} = {alias.name}").body[0] for alias in node.names if alias.asname]
        return [*self.body_of(node.module), *renamings]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in self.prefixes:
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)


def inlined(source: str, origin: str) -> str | None:
    """Nothing if it imports no module from beside its file."""
    inlining = Inlining(Path(origin).parent)
    try:
        tree = inlining.visit(ast.parse(source))
    except (OSError, SyntaxError, ValueError):
        return None
    tree.body[:0] = inlining.futures
    return ast.unparse(tree) + "\n" if origin and inlining.inlined else None
