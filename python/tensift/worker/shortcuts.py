"""Spares PyTorch work that changes nothing in what it makes. A release that lacks a function goes without."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch

from .internals import find_hook

Wrapper = Callable[[Any], Any]


def is_affine(expression: Any) -> bool:
    return all(
        factor.is_Integer and (term.is_Symbol or term == 1)
        for term, factor in expression.as_coefficients_dict().items()
    )


def simplifying_once(simplify: Callable[..., Any]) -> Callable[..., Any]:
    """Most indices are affine, and so as simple as they get."""

    @functools.lru_cache(maxsize=100_000, typed=True)
    def simplified(expression: Any, **keywords: Any) -> Any:
        is_simple = not keywords and hasattr(expression, "as_coefficients_dict") and is_affine(expression)
        return expression if is_simple else simplify(expression, **keywords)

    return simplified


def remembered(function: Callable[..., Any]) -> Any:
    return staticmethod(functools.cache(function))


def once_for_each_object(method: Callable[..., Any]) -> Any:
    """For a singleton that sets itself up whenever it is asked for."""
    cached = functools.cache(method)
    return lambda self: cached(self)


IN_INDUCTOR: dict[str, Wrapper] = {
    "sympy:simplify": simplifying_once,
    "torch._dynamo.config:run_gc_after_compile": lambda _: False,
    "torch._inductor.dtype_propagation:DtypePropagationOpsHandler.__init__": once_for_each_object,
}
# Tables that are built anew each time, which takes longer than a small program does.
IN_EXPORT: dict[str, Wrapper] = {
    "torch._export.utils:_collect_all_valid_cia_ops": remembered,
    "torch.export.decomp_utils:_collect_all_valid_cia_ops": remembered,
}
IN_ONNX = IN_EXPORT | {"torch.onnx._internal.exporter._registration:ONNXRegistry.from_torchlib": remembered}


@functools.cache
def stand_in(path: str, wrap: Wrapper) -> Any:
    return wrap(find_hook(path))


@contextmanager
def taking(shortcuts: dict[str, Wrapper]) -> Iterator[None]:
    with ExitStack() as patches:
        for path in filter(find_hook, shortcuts):
            cut = max(path.rfind("."), path.rfind(":"))
            patches.enter_context(
                mock.patch.object(find_hook(path[:cut]), path[cut + 1 :], stand_in(path, shortcuts[path]))
            )
        yield


def skip_timing_of_guards() -> None:
    """For a log's sake Dynamo flushes the CPU's caches after each compile, which takes longer than most do."""
    guards = find_hook("torch._dynamo.guards")
    if hasattr(guards, "profile_guard_manager"):
        guards.profile_guard_manager = lambda *_: 0.0


@functools.cache
def has_accelerator() -> bool:
    return bool(find_hook("torch.accelerator:is_available", lambda: True)())


def seed() -> None:
    """For each kind of device that is not started, torch.manual_seed formats and keeps a traceback."""
    (torch.manual_seed if has_accelerator() else torch.default_generator.manual_seed)(0)
