"""Makes a script check one call of a compiled function against eager, so that it fails while the bug is there."""

import ast
import re
from pathlib import Path

import script_edits

EAGER = """
    with torch.compiler.set_stance("force_eager"):
        expected = compiled(*copy.deepcopy(args){copied_keywords})
    actual = compiled(*args{keywords})
"""
VALUES = "torch.testing.assert_close(actual, expected{tolerances}, equal_nan=True)"

# The body of `check`, by the kind of the bug.
CHECKS = {
    "value": EAGER + f"    {VALUES}",
    "plain": EAGER + '    assert repr(actual) == repr(expected), f"eager {{expected}}, compiled {{actual}}"',
    "dtype": EAGER + "    torch.testing.assert_close(actual, expected, rtol=0, atol=1e30, equal_nan=True)",
    "strides": EAGER + "    torch.testing.assert_close(actual, expected, rtol=0, atol=1e30, check_stride=True)",
    "mutation": """
    expected, actual = copy.deepcopy(args), args
    with torch.compiler.set_stance("force_eager"):
        compiled(*expected{copied_keywords})
    compiled(*actual{keywords})
"""
    + f"    {VALUES}",
    "state": """
    expected, actual = copy.deepcopy(args), args
    with torch.compiler.set_stance("force_eager"):
        compiled(*expected{copied_keywords})
    compiled(*actual{keywords})
    assert repr(actual) == repr(expected), f"eager {{expected}}, compiled {{actual}}"
""",
    "aliasing": EAGER
    + """    def sharing(result):
        values = [*args, *(result if isinstance(result, (list, tuple)) else [result])]
        addresses = [x.untyped_storage().data_ptr() for x in values if torch.is_tensor(x)]
        return [addresses.index(address) for address in addresses]
    assert sharing(actual) == sharing(expected), "they share memory differently"
""",
    "gradient": """
    def gradients():
        output = compiled(*args{keywords})
        leaves = [x for x in (*args, *getattr(compiled, "parameters", list)()) if getattr(x, "requires_grad", False)]
        outputs = [x for x in (output if isinstance(output, (list, tuple)) else [output]) if x.requires_grad]
        torch.manual_seed(0)
        return torch.autograd.grad(outputs, leaves, [torch.rand_like(x) for x in outputs], materialize_grads=True)
    with torch.compiler.set_stance("force_eager"):
        expected = gradients()
    actual = gradients()
"""
    + f"    {VALUES}\n    return compiled(*args{{keywords}})",
    "swallowed-error": """
    def raises(args):
        try:
            compiled(*args{keywords})
        except Exception:
            return True
        return False
    with torch.compiler.set_stance("force_eager"):
        expected = raises(copy.deepcopy(args))
    assert raises(args) == expected, "the compiled function returns, where eager raises an error"
""",
}
CHECKS["shape"] = CHECKS["dtype"]
CHECKS["aliasing"] = CHECKS["aliasing"].replace("copy.deepcopy(args)", "args")

DRAWS = re.compile(r"rand|normal|uniform|bernoulli|\bnn\b")


def call_at(tree: ast.Module, position: list[int]) -> ast.Call | None:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    if len(position) == 4:
        ends = {(call.end_lineno, call.end_col_offset): call for call in calls}
        return ends.get((position[1], position[3]))
    return next((call for call in calls if [call.lineno] == position), None)


def with_preamble(tree: ast.Module, imports: list[str], statements: list[str]) -> str:
    """The imports go first, and the statements right after the script's own imports."""
    kinds = ast.Import | ast.ImportFrom
    first = sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    after = max((index + 1 for index, node in enumerate(tree.body) if isinstance(node, kinds)), default=0)
    tree.body[after:after] = ast.parse("\n".join(statements)).body
    present = {ast.unparse(node) for node in tree.body[:after]}
    # Not above a line that sets PyTorch's environment.
    tree.body[after:after] = ast.parse("import torch" if statements and "import torch" not in present else "").body
    tree.body[first:first] = ast.parse("\n".join(line for line in imports if line not in present)).body
    return script_edits.tidy(ast.unparse(tree))


def sharing_random_numbers(source: str) -> str:
    return with_preamble(
        ast.parse(source), [], ["import torch._inductor.config", "torch._inductor.config.fallback_random = True"]
    )


def where_to_run(tree: ast.Module, origin: str, arguments: list[str]) -> str:
    """A comment, if the script still needs its project or its arguments."""
    imported = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    siblings = {path.stem for path in Path(origin).parent.iterdir()} if Path(origin).is_file() else set()
    text = ast.unparse(tree)
    needs = []
    if siblings & {name.partition(".")[0] for name in imported} or "__file__" in text:
        needs.append(f"in the folder of {Path(origin).name!r}")
    if arguments and re.search(r"argv|parse_", text):
        needs.append(f"with the arguments {arguments}")
    return f"# Run it {', '.join(needs)}.\n" if needs else ""


def repro(
    source: str, position: list[int], kind: str, tolerances: str, backend: str, origin: str, arguments: list[str]
) -> str:
    """With no kind, it adds only what tensift itself had set up around the script."""
    tree = ast.parse(source)
    imports, statements = [], []
    if backend != "inductor":
        module, _, function = backend.rpartition(":")
        imports += ["import functools", *([f"from {module} import {function}"] if module else [])]
        statements.append(
            f"torch.compile = functools.partial(torch.compile, backend={function if module else repr(function)})"
        )
    if kind and (call := call_at(tree, position)):
        has_keywords = bool(call.keywords)
        body = CHECKS[kind].format(
            keywords=", **kwargs" * has_keywords,
            copied_keywords=", **copy.deepcopy(kwargs)" * has_keywords,
            tolerances=tolerances,
        )
        if "fallback_random" in source:
            body = re.sub(r"^( +)(?=.*\bcompiled\(\*)", r"\1torch.manual_seed(0)\n\1", body, flags=re.MULTILINE)
        is_used = not any(isinstance(node, ast.Expr) and node.value is call for node in ast.walk(tree))
        if is_used and "actual = compiled(" in body:
            body += "\n    return actual"
        name = "check_against_eager"
        statements.append(f"def {name}(compiled, *args{', **kwargs' * has_keywords}):{body}")
        imports += ["import copy"] * ("copy." in body)
        call.func, call.args = ast.Name(name), [call.func, *call.args]
    if DRAWS.search(source) and "manual_seed" not in source:
        statements.append("torch.manual_seed(0)")
    return where_to_run(tree, origin, arguments) + with_preamble(tree, imports, statements)
