"""Everything that the worker needs of PyTorch's private modules."""

import os
import sys
import zlib
from collections.abc import Iterable
from types import CodeType
from typing import Any

import torch
import torch._dynamo
from torch._dynamo.eval_frame import skip_code
from torch._dynamo.utils import counters

PACKAGE = os.path.dirname(torch.__file__) + os.sep
COMPILER_FOLDERS = tuple(PACKAGE + name + os.sep for name in ("_dynamo", "_functorch", "_decomp", "_inductor"))

# Exceptions that only carry another one out of the compiler.
WRAPPERS = {
    "BackendCompilerFailed",
    "InductorError",
    "LoweringException",
    "InternalTorchDynamoError",
    "TorchRuntimeError",
}


def reset() -> None:
    torch._dynamo.reset()
    counters.clear()


def unregister(library: torch.library.Library) -> None:
    """So that the next program can define operators of the same names."""
    library._destroy()


def fallback_reason() -> str:
    """Why some of the program that just ran was not compiled; empty if all of it was."""
    for reason in [*counters["graph_break"], *counters["unimplemented"]]:
        return str(reason).strip().splitlines()[0]
    return "" if counters["stats"]["unique_graphs"] > 0 else "Dynamo captured no graph"


def vector_isa() -> str:
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    isa = pick_vec_isa()
    return str(isa) if isa else "none"


def inductor_tables() -> dict[str, list[str]]:
    """The ATen operators that Inductor has code of its own for. Overloads and in-place twins count once."""
    from torch._inductor import decomposition, lowering

    def names(table: Iterable[Any]) -> set[str]:
        overloads = [op for op in table if isinstance(op, torch._ops.OpOverload) and op.namespace == "aten"]
        # The others exist for TorchScript only.
        overloads = [op for op in overloads if torch._C._dispatch_has_kernel(op.name())]
        # A shorthand for other operators is gone before Inductor looks.
        key = torch._C.DispatchKey.CompositeImplicitAutograd
        plain = {op.overloadpacket.__name__ for op in overloads if not op.has_kernel_for_dispatch_key(key)}
        return {name if name.endswith("__") else name.removesuffix("_") for name in plain}

    return {
        "lowerings": sorted(names(set(lowering.lowerings) - set(lowering.fallbacks))),
        "decompositions": sorted(names(decomposition.select_decomp_table())),
    }


def root_cause(error: BaseException) -> BaseException:
    while type(error).__name__ in WRAPPERS:
        inner = getattr(error, "inner_exception", None) or error.__cause__ or error.__context__
        if inner is None:
            break
        error = inner
    return error


def is_open_refusal(error: BaseException) -> bool:
    # The second is the answer to options that leave a product no kernel to choose from.
    return isinstance(error, torch._dynamo.exc.Unsupported) or type(error).__name__ == "NoValidChoicesError"


class LineCoverage:
    """The lines of the compiler that have run. Each reports once and is then switched off, so it costs nothing."""

    def __init__(self) -> None:
        self._lines: list[tuple[str, int]] = []

    def start(self) -> bool:
        monitoring = getattr(sys, "monitoring", None)
        if monitoring is None:
            return False

        def on_line(code: CodeType, line: int) -> Any:
            self._lines.append((code.co_filename, line))
            return monitoring.DISABLE

        # Or Dynamo would try to compile the callback.
        skip_code(on_line.__code__)
        monitoring.use_tool_id(monitoring.COVERAGE_ID, "tensift")
        monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, on_line)
        monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
        return True

    def take(self) -> list[int]:
        lines, self._lines = self._lines, []
        return [zlib.crc32(f"{file}:{line}".encode()) for file, line in lines if file.startswith(COMPILER_FOLDERS)]
