"""Makes a script check itself and stand alone, so that it fails anywhere while the bug is there."""

import ast
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..capture import fresh_memory
from ..syntax.compiled import mentions_compiler
from ..syntax.pytest_call import with_guarded_run
from ..syntax.tree import DEFINITIONS, IMPORTS, rewrite
from . import edits, repro_checks
from .repro_checks import Check

# The seeds with which tensift runs a script, each with the signs that the script draws from it, and sets it itself.
SEEDS = {
    "torch.manual_seed(0)": (
        r"(?<!random\.)\b(rand(?!om\b)|normal_?\(|uniform_|bernoulli|multinomial|nn\.[A-Z]|dropout)",
        r"manual_seed",
    ),
    "random.seed(0)": (r"(?<![\w.])(random\.|shuffle\(|choice\()", r"(?<![\w.])random\.seed"),
    "numpy.random.seed(0)": (r"\b(np|numpy)\.random\.", r"\.random\.seed"),
}
MODULES_OF_CHECKS = ("copy", "ctypes", "functools", "itertools", "json", "numpy", "os", "pickle", "random", "sys")
READS_ARGUMENTS = "sys.argv[1:] = sys.argv[1:] or json.load(open(os.path.dirname(__file__) + '/arguments.json'))"


def call_at(tree: ast.Module, position: list[int]) -> ast.Call | None:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    if len(position) == 4:
        ends = {(call.end_lineno, call.end_col_offset): call for call in calls}
        return ends.get((position[1], position[3]))
    return next((call for call in calls if [call.lineno] == position), None)


def with_preamble(tree: ast.Module, first: list[str], statements: list[str]) -> str:
    """`first` goes above the script's own imports, and the statements right after them."""
    start = sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    # The imports that come before any use of PyTorch. A line among them may set its environment.
    uses = [
        not isinstance(node, IMPORTS) and (mentions_compiler(node) or "torch" in ast.unparse(node))
        for node in tree.body
    ]
    end = next((index for index, used in enumerate(uses) if used), len(uses))
    after = max((index + 1 for index, node in enumerate(tree.body[:end]) if isinstance(node, IMPORTS)), default=0)
    present = {ast.unparse(node) for node in tree.body[:after]}
    added = "\n".join([*first, *statements])
    names = {node.id for node in ast.walk(ast.parse(added)) if isinstance(node, ast.Name)}
    if ast.unparse(tree) != ast.unparse(HomePaths().visit(tree)):
        names.add("os")
    needed = [f"import {name}" for name in MODULES_OF_CHECKS if name in names]
    needs_torch = "torch" in names and "import torch" not in present
    tree.body[after:after] = ast.parse("\n".join(["import torch"] * needs_torch + statements)).body
    tree.body[start:start] = ast.parse("\n".join([*(x for x in needed if first or x not in present), *first])).body
    if first:
        again = [node for node in tree.body[start + len(needed) :] if ast.unparse(node) in needed]
        tree.body = [node for node in tree.body if node not in again]
    tree.body = list(map(with_guarded_run, tree.body))
    return edits.tidy(ast.unparse(tree))


def sharing_random_numbers(source: str) -> str:
    return with_preamble(
        ast.parse(source), [], ["import torch._inductor.config", "torch._inductor.config.fallback_random = True"]
    )


def spelled(path: Path) -> str:
    """A report is meant for the public, and shows the home folder as ~."""
    is_at_home = path.is_relative_to(Path.home()) and Path.home() != Path("/")
    return f"os.path.expanduser({f'~/{path.relative_to(Path.home())}'!r})" if is_at_home else repr(str(path))


class HomePaths(ast.NodeTransformer):
    """Spells a path in the home folder so that it means the same, and names no user."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        home = str(Path.home())
        if not isinstance(node.value, str) or home == "/" or not f"{node.value}/".startswith(f"{home}/"):
            return node
        return ast.parse(f"os.path.expanduser({'~' + node.value.removeprefix(home)!r})", mode="eval").body

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        parts = map(self.visit, node.values)
        return ast.JoinedStr([ast.FormattedValue(x, -1) if isinstance(x, ast.Call) else x for x in parts])

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.pattern:
        return node


def surroundings(source: str, script: dict[str, Any], import_folders: list[str]) -> list[str]:
    """What the script still needs of the place that it came from."""
    nodes = list(ast.walk(ast.parse(source)))
    lines = [f"sys.path.insert(0, {spelled(Path(folder))})" for folder in import_folders]
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    heads = {text.partition("/")[0] for text in (*strings, *script["arguments"])}
    directory = Path(script["directory"])
    if directory.is_absolute() and heads & {path.name for path in directory.glob("*")}:
        lines.append(f"os.chdir({spelled(directory)})")
    # They may hold a token or a private path, so they stay out of the report.
    if script["arguments"] and (lines or re.search(r"argv|parse_|__file__", source)):
        lines.append(READS_ARGUMENTS)
    if script["origin"] and re.search(r"(dirname|Path|abspath|realpath)\(__file__\)", source):
        lines.append(f"__file__ = {spelled(Path(script['origin']))}")
    return lines


def seeds_for(source: str) -> list[str]:
    """Those that the script does not set before it calls anything."""
    body = [node for node in ast.parse(source).body if not isinstance(node, IMPORTS)]
    calls = [ast.unparse(node) for node in body if not isinstance(node, DEFINITIONS) and "(" in ast.unparse(node)]
    own = " ".join(itertools.takewhile(lambda call: "seed(" in call or "config" in call, calls))
    text = "\n".join(map(ast.unparse, body))
    return [seed for seed, (draw, setter) in SEEDS.items() if re.search(draw, text) and not re.search(setter, own)]


def checked_on_copies(source: str, check: Check, call: dict[str, Any]) -> tuple[ast.Module, str] | None:
    tree = ast.parse(source)
    # A stance changes what a higher-order operator does in eager.
    if (node := call_at(tree, call["position"])) is None or call["is_higher_order"]:
        return None
    is_used = not any(isinstance(parent, ast.Expr) and parent.value is node for parent in ast.walk(tree))
    if (function := repro_checks.on_copies(check, call, bool(node.keywords), is_used)) is None:
        return None
    node.func, node.args = ast.Name("check_against_eager"), [node.func, *node.args]
    return tree, function


def checked_in_fork(source: str, observation: tuple[str, str], call: dict[str, Any]) -> tuple[ast.Module, str]:
    tree = ast.parse(source)
    lines = call["compiled_at"][:2]
    mentions = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and ast.unparse(node) in ("torch.compile", "torch.compiler.compile")
        if lines and lines[0] <= node.lineno <= lines[-1]
    ]
    patches = len(mentions) != 1
    decorates = patches or any(isinstance(x, ast.Call) and x.func in mentions and not x.args for x in ast.walk(tree))
    if not patches:
        tree = rewrite(tree, {mentions[0]: [ast.Name("compile_and_check")]})
    return tree, repro_checks.in_fork(*observation, call, decorates=decorates, patches=patches, source=source)


def checked_deployments(source: str, check: Check, call: dict[str, Any]) -> Iterator[tuple[ast.Module, str]]:
    for observation in repro_checks.observations(check, call):
        tree = ast.parse(source)
        if node := call_at(tree, call["position"]):
            node.func, node.args = ast.Name("deploy_and_check"), [node.func, *node.args]
            yield tree, repro_checks.deployed(*observation, call, source)


def checked(source: str, check: Check, call: dict[str, Any]) -> Iterator[tuple[ast.Module, str]]:
    if not check.kind:
        yield ast.parse(source), ""
        return
    if call["is_deployment"]:
        yield from checked_deployments(source, check, call)
        return
    if plain := checked_on_copies(source, check, call):
        yield plain
    for observation in repro_checks.observations(check, call):
        yield checked_in_fork(source, observation, call)


def repros(
    script: dict[str, Any],
    check: dict[str, str],
    call: dict[str, Any],
    backend: str,
    setup: list[str],
    import_folders: list[str],
) -> list[str]:
    """Those that may fail, the plainest first. With no check, it adds only what was set up around the script."""
    statements = [*setup, *seeds_for(script["source"])]
    if backend != "inductor":
        module, _, function = backend.rpartition(":")
        statements += [f"from {module} import {function}"] if module else []
        chosen = function if module else repr(function)
        statements.append(f"torch.compile = functools.partial(torch.compile, backend={chosen})")
    first = surroundings("\n".join([script["source"], *statements]), script, import_folders)
    wanted = Check(**check)
    fills = [[], [fresh_memory.FILL]] if wanted.kind in ("value", "gradient", "mutation") else [[]]
    return [
        with_preamble(tree, first, [*statements, *fill, wanted.helper, function])
        for fill in fills
        for tree, function in checked(script["source"], wanted, call)
    ]
