"""A stand-in for torch.compile that takes milliseconds: it tries Inductor's decompositions and the meta kernels alone.

What differs here is only a suspicion, for the real compiler to bear out.
"""

import zlib
from collections.abc import Callable
from typing import Any

import torch

from . import internals
from .internals import TorchDispatchMode
from .tensors import results_in


class MetaKernelError(Exception):
    """The compiler would plan for another result than eager gives."""


class UncheckedError(Exception):
    """Only eager's kernel rejects the call, and Inductor would write its own."""


class WritingDecompositionError(Exception):
    """Decompositions are applied to a graph that is functional already, and has to stay so."""


def kind_of(argument: Any) -> object:
    if isinstance(argument, torch.Tensor):
        return argument.dtype
    return argument if isinstance(argument, bool | str | torch.dtype | None) else type(argument)


class Decomposing(TorchDispatchMode):
    def __init__(self, lowered: set[int]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._lowered = lowered
        self._depth = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self._depth > 0 and internals.writes(op):
            raise WritingDecompositionError(f"it calls {op}")
        if decomposition := internals.decomposition_of(op):
            self._depth += 1
            try:
                with self:
                    result = decomposition(*args, **kwargs)
            finally:
                self._depth -= 1
            if result is not NotImplemented:
                return result
        if not internals.has_lowering(op):
            return op(*args, **kwargs)
        self._lowered.add(zlib.crc32(f"{op}{[*map(kind_of, [*args, *kwargs.values()])]}".encode()))
        try:
            return op(*args, **kwargs)
        except RuntimeError as error:
            raise UncheckedError from error


def layouts_of(returned: Any) -> list[object]:
    tensors = [x for x in results_in(returned) if x.layout == torch.strided]
    return [
        (x.dtype, x.shape, [step for size, step in zip(x.shape, x.stride(), strict=True) if size > 1 and x.numel()])
        for x in tensors
    ]


def check_against_eager(planned: Any, program: Callable[..., Any], inputs: list[Any]) -> None:
    if layouts_of(planned) != layouts_of(program(*inputs)):
        raise MetaKernelError("it differs in a dtype, a shape or strides")


def prechecked(program: Callable[..., Any], lowered: set[int], first_inputs: Callable[[], list[Any]]) -> Any:
    """`lowered` fills with hashes of the calls that Inductor would write code for."""
    if internals.lacking_hooks():
        return program
    is_first_call = True

    def run(*inputs: Any) -> Any:
        nonlocal is_first_call
        planned = internals.run_on_fakes(program, inputs) if is_first_call else None
        is_first_call = False
        try:
            with internals.python_kernels(), Decomposing(lowered):
                returned = program(*inputs)
        except UncheckedError:
            if planned is None:
                raise
            return tuple(torch.zeros(x.shape, dtype=x.dtype) for x in results_in(planned))
        if planned is not None and layouts_of(planned) != layouts_of(returned):
            check_against_eager(planned, program, first_inputs())
        return returned

    return run
