"""Tells the statements of the program from quotations, printed output and generated code that parse as well."""

import ast
import re
from collections import Counter
from typing import NamedTuple

from ..syntax.tree import DEFINITIONS, FUNCTIONS, IMPORTS
from .imports import USUAL_IMPORTS
from .parsing import BUILTINS, is_future_import, is_string
from .statements import Statement, is_remark

PYTHON_TAGS = ("", "python", "py", "python3", "py3", "pycon", "ipython")
OTHER_LANGUAGES = ("c", "cpp", "c++", "cuda", "llvm", "mlir", "ptx", "asm", "json", "yaml", "toml")
GIVEN = BUILTINS | USUAL_IMPORTS.keys()
PRINTED = re.compile(
    r"(?:[\w.]+ ?= ?)?[(\[]*(?:tensor|array|FakeTensor)\(|[(\[]*torch\.(?:Size|return_types\.\w+)\(.*\)$"
    r"|\w+(?:Error|Exception)\(|[A-Za-z][\w.]* \("
)
GENERATED = re.compile(
    r"from ctypes import c_void_p, c_long|(?:\w+ = )?async_compile(?:\.| = )|@triton_heuristics|class GraphModule\("
    r"|(?:@triton.jit\n)?def triton_(?:poi|red|per|tem|\()|def forward\(self, (?:arg\d|primals_|tangents_|[Ll]_)"
    r"|buf\d+ = (?:empty_strided|reinterpret_tensor)|tmp\d+ = tl\."
)


class Run(NamedTuple):
    statements: list[Statement]
    tag: str | None


def is_anchor(statement: Statement) -> bool:
    """Prose and output hardly ever take these forms."""
    return isinstance(statement.node, (*IMPORTS, *DEFINITIONS)) or statement.compiles


def without_generated_code(statements: list[Statement]) -> list[Statement]:
    """The compiler's output never calls the compiler, so it can only follow the last statement that does."""
    calls = [index for index, statement in enumerate(statements) if statement.compiles]
    for index in range(calls[-1] + 1 if calls else 0, len(statements)):
        if GENERATED.match(statements[index].text):
            return statements[:index] if calls else []
    return statements


class Selection:
    """Goes through the runs in order, as the interpreter would, and keeps track of the names that exist by then."""

    def __init__(self, runs: list[Run]) -> None:
        self.kept: list[Statement] = []
        self.reasons: dict[int, str] = {}
        everything = [statement for run in runs for statement in run.statements]
        self._known = set(BUILTINS)
        self._bound_anywhere = {name for statement in everything for name in statement.names.bound}
        self._readers = Counter(name for s in everything for name in s.names.read_at_once | s.names.read_in_functions)
        self._has_fenced_code = any(run.tag is not None and any(map(is_anchor, run.statements)) for run in runs)

    def _unknown(self, statement: Statement) -> set[str]:
        names = set() if "*" in self._known else statement.names.read_at_once - self._known
        # A call above the report's own `import torch` is a title or a quotation, not a script that forgot the import.
        is_mention = isinstance(statement.node, ast.Expr | ast.Assert) and not self.kept
        return {name for name in names if name not in USUAL_IMPORTS or (is_mention and name in self._bound_anywhere)}

    def _is_output(self, statement: Statement, *, in_script: bool) -> bool:
        node = statement.node
        if is_remark(node):
            is_label = isinstance(node, ast.AnnAssign) and isinstance(node.annotation, ast.Constant)
            return is_label or bool(self._unknown(statement)) or not (in_script or is_string(node))
        if not isinstance(node, ast.Expr | ast.Assign) or not PRINTED.match(statement.text):
            return False
        return bool(self._unknown(statement)) or (not in_script and statement.text.startswith("torch.Size("))

    def _is_used(self, statement: Statement) -> bool:
        return any(self._readers[name] for name in statement.names.bound)

    def _is_quoted_function(self, statement: Statement) -> bool:
        node = statement.node
        if not isinstance(node, FUNCTIONS) or self._is_used(statement) or statement.compiles:
            return False
        missing = statement.names.read_in_functions - self._bound_anywhere - GIVEN
        return bool(missing) or [argument.arg for argument in node.args.args[:1]] in (["self"], ["cls"])

    def _is_code(self, statements: list[Statement], tag: str | None) -> bool:
        if any(is_anchor(statement) or statement.lines[0].typed for statement in statements):
            return True
        statements = [s for s in statements if not self._is_output(s, in_script=False)]
        if not statements or tag in OTHER_LANGUAGES:
            return False
        # Beside fenced code, a line in the prose is a quotation, unless it calls what that code defined.
        first = statements[0]
        drives = isinstance(first.node, ast.Expr) and first.names.read_at_once & self._known - GIVEN
        is_lone_line = len(statements) == 1 and tag not in PYTHON_TAGS and self._has_fenced_code and not drives
        acts = (s.names.makes_call or (isinstance(s.node, ast.Assign) and not s.names.bound) for s in statements)
        return not is_lone_line and (any(acts) or any(map(self._is_used, statements)))

    def _keep(self, statement: Statement) -> None:
        self.kept.append(statement)
        self._known |= statement.names.bound

    def _skip(self, statement: Statement, reason: str) -> None:
        self.reasons[statement.lines[0].number] = reason

    def add(self, run: Run, *, in_script: bool = False) -> None:
        """With `in_script`, the run is a whole file that parses, and gets the benefit of every doubt."""
        statements = run.statements if in_script else without_generated_code(run.statements)
        if not in_script and not self._is_code(statements, run.tag):
            return
        has_import = any(isinstance(statement.node, IMPORTS) for statement in statements)
        is_anchored = in_script or any(map(is_anchor, statements))
        has_begun = False
        for statement in statements:
            node, unknown = statement.node, self._unknown(statement)
            # Within a script an undefined name is the reporter's mistake, which running it will show.
            may_be_mistake = (has_begun and is_anchored) or (
                in_script and not has_import and not isinstance(node, ast.Assert)
            )
            if is_future_import(node) and not all(is_string(s.node) or is_future_import(s.node) for s in self.kept):
                self._skip(statement, "may only stand at the top of a script")
            elif statement.lines[0].typed:
                self._keep(statement)
            elif self._is_output(statement, in_script=in_script):
                self._skip(statement, "looks like prose or printed output")
            elif unknown and not may_be_mistake:
                self._skip(statement, f"uses `{min(unknown)}` before anything defines it")
            elif in_script or has_import or not self._is_quoted_function(statement):
                self._keep(statement)
                has_begun = has_begun or not is_remark(node)
