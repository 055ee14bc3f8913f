"""Turns the repros of graphs into a file of tests in the style of PyTorch's own, which run on each device."""

import ast

from .text import formatted

FILE = """# Owner(s): ["oncall: pt2"]
{imports}
from torch.testing._internal.common_device_type import instantiate_device_type_tests
from torch.testing._internal.common_utils import TestCase, run_tests

class TestCompileRegressions(TestCase):
    def setUp(self):
        super().setUp()
        torch._dynamo.reset()

{tests}

instantiate_device_type_tests(TestCompileRegressions, globals())

if __name__ == "__main__":
    run_tests()
"""
FACTORIES = "arange empty empty_strided eye full linspace ones rand randint randn randperm tensor zeros"


class OnAnyDevice(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if ast.unparse(node).startswith("torch.set_default_device(") else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = ast.unparse(node.func)
        keywords = {keyword.arg for keyword in node.keywords}
        if name in (f"torch.{factory}" for factory in FACTORIES.split()) and "device" not in keywords:
            node.keywords.append(ast.keyword("device", ast.Name("device")))
        if name == "torch.testing.assert_close" and keywords <= {"rtol", "atol", "equal_nan"}:
            node.func = ast.Attribute(ast.Name("self"), "assertEqual")
        return node


def as_suite(repros: dict[str, str]) -> str:
    """By the names of their tests."""
    imports = {"import torch": None}
    tests = []
    for name, source in repros.items():
        body = OnAnyDevice().visit(ast.parse(source)).body
        # Any other import may need the path that the repro sets up.
        hoisted = [x for x in body if isinstance(x, ast.Import | ast.ImportFrom) and "sys.path" not in source]
        imports |= dict.fromkeys(map(ast.unparse, hoisted))
        own = [x for x in body if x not in hoisted and ast.unparse(x) != "import torch"]
        lines = "\n".join(map(ast.unparse, own)).splitlines()
        tests.append("\n        ".join([f"    def test_{name}(self, device):", source.splitlines()[0], *lines]))
    return formatted(FILE.format(imports="\n".join(imports), tests="\n\n".join(tests)))
