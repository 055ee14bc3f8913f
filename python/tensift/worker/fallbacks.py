"""Notices when a backend that has kernels of its own lets PyTorch run an operator."""

from collections.abc import Callable
from typing import Any

import torch

from . import internals, vendor

# What a backend needs to take its operands, and to hand back its results.
MOVING = ("_local_scalar_dense", "_to_copy", "_unsafe_view", "clone", "copy_", "empty", "empty_strided", "set_")

seen: dict[str, None] = {}


class Noting(internals.TorchDispatchMode):
    supports_higher_order_operators = True

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op.__name__.partition(".")[0]
        # A backend may trace with fake tensors when it is first called.
        if not types and name not in MOVING and not getattr(op, "is_view", False):
            seen[name] = None
        return op(*args, **(kwargs or {}))


def watch() -> None:
    """From now on, in all that a backend other than PyTorch's own compiles."""

    def noting(compiled: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            with Noting():  # type: ignore[no-untyped-call]
                return compiled(*args, **kwargs)

        return run

    wrapper: Any = torch._TorchCompileWrapper
    plain = wrapper.__call__

    def compile_noting(self: Any, *args: Any, **kwargs: Any) -> Any:
        compiled = plain(self, *args, **kwargs)
        return compiled if internals.is_stock_backend(self.compiler_name) else noting(compiled)

    wrapper.__call__ = compile_noting


def take() -> str:
    """Since the last call. Empty if the backend has run everything itself."""
    said = vendor.declared.get("fell_back", str)()
    reason = f" ({said})" if said else f" ({', '.join(seen)})" if seen else ""
    seen.clear()
    return reason and f"the backend fell back{reason}"
