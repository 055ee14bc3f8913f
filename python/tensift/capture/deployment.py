"""Hands an export, an AOTInductor package or an ONNX model to a watcher, as a compiled call on the example inputs."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_unflatten

from .interception import Call, Site, nesting, position_in

# By the id of an exported program: it, and the module that it was made from.
origins: dict[int, tuple[Any, Any]] = {}


def run_onnx(program: Any, *args: Any, **kwargs: Any) -> Any:
    return tree_unflatten(list(program(*args, **kwargs)), program.exported_program.call_spec.out_spec)


# By target, how to run what its function returns.
RUNNERS: dict[str, Callable[..., Any]] = {
    "export": lambda program, *args, **kwargs: program.module()(*args, **kwargs),
    "aoti": lambda path, *args, **kwargs: torch._inductor.aoti_load_package(path)(*args, **kwargs),
    "onnx": run_onnx,
}


def subject_of(given: dict[str, Any]) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The module, and its example inputs."""
    first = next(iter(given.values()))
    if id(first) in origins:
        return origins[id(first)][1], *first.example_inputs
    args = given.get("args", ())
    return first, args if isinstance(args, tuple) else (args,), given.get("kwargs") or {}


def deploy_watched(
    target: str,
    make: functools.partial[Any],
    on_call: Callable[[Call], Any],
    script: str,
    pass_over: Callable[[], None],
) -> Any:
    """Gives what the script's own call, `make`, does."""
    bound = inspect.signature(make.func).bind(*make.args, **make.keywords)
    bound.apply_defaults()
    module, inputs, named = subject_of(bound.arguments)
    if nesting.is_inside or not isinstance(module, torch.nn.Module) or bound.arguments.get("dynamo") is False:
        pass_over()
        return make()
    made = []
    grad_enabled = torch.is_grad_enabled()

    def make_and_run(*inputs: Any, **named: Any) -> Any:
        with torch.set_grad_enabled(grad_enabled):
            made.append(make())
        return RUNNERS[target](made[0], *inputs, **named)

    settings = {
        "dynamic": bool(make.keywords.get("dynamic_shapes")) or None,
        "strict": make.keywords.get("strict") or None,
    }
    nesting.is_inside = True
    try:
        # Gradients do not apply to what is deployed.
        with torch.no_grad():
            on_call(
                Call(
                    Site(-1 - len(origins), module, settings, target, position_in(script)), make_and_run, inputs, named
                )
            )
    finally:
        nesting.is_inside = False
    origins[id(made[0])] = made[0], module
    return made[0]
