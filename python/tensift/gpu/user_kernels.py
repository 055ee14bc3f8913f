"""Launches a program's own Triton kernel on the interpreter, where eager would launch it on the device."""

from typing import Any

import torch

from .interpreter import Interpreter
from .kernel import blaming_the_stand_in, compile_to_ir
from .ttir import read_functions


def is_passed(parameter: Any, value: Any) -> bool:
    """Triton compiles a 1 into the kernel."""
    is_one = type(value) is int and value == 1 and not parameter.do_not_specialize
    return not (parameter.is_constexpr or value is None or is_one)


def launch(original: Any, kernel: Any, *args: Any, grid: Any, warmup: bool, **keywords: Any) -> None:
    text = compile_to_ir(lambda: original(kernel, *args, grid=grid, warmup=True, **keywords), builds=False)
    if warmup:
        return
    bound = kernel.signature.bind(*args, **{name: x for name, x in keywords.items() if name in kernel.arg_names})
    bound.apply_defaults()
    given = bound.arguments
    extents = [*(grid(given) if callable(grid) else grid), 1, 1][:3]
    passed = {one.name: given[one.name] for one in kernel.params if is_passed(one, given[one.name])}
    with blaming_the_stand_in(), torch._C.DisableTorchFunction():
        Interpreter(*read_functions(text)).launch(extents, passed)
