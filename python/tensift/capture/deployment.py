"""Hands an export, an AOTInductor package or an ONNX model to a watcher, as a compiled call on the example inputs."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch

from . import onnx_runtime, private, undo
from .events import Events
from .interception import Call, Site, nesting, position_in
from .state import State
from .watched_call import roots_of

# By the id of an exported program: it, and the module that it was made from.
origins: dict[int, tuple[Any, Any]] = {}


# By target, how to run what its function returns.
RUNNERS: dict[str, Callable[..., Any]] = {
    "export": lambda program, /, *args, **kwargs: program.module()(*args, **kwargs),
    "aoti": lambda path, /, *args, **kwargs: torch._inductor.aoti_load_package(path)(*args, **kwargs),
    "onnx": onnx_runtime.run,
}


def subject_of(target: str, given: dict[str, Any]) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The module, and its example inputs."""
    first = next(iter(given.values()))
    if id(first) in origins:
        return origins[id(first)][1], *first.example_inputs
    args = given.get("args", ())
    args, kwargs = args if isinstance(args, tuple) else (args,), given.get("kwargs") or {}
    # The ONNX exporter takes a last dict for the keywords.
    if target == "onnx" and not kwargs and args and isinstance(args[-1], dict):
        return first, args[:-1], args[-1]
    return first, args, kwargs


def deploy_watched(
    target: str,
    make: functools.partial[Any],
    on_call: Callable[[Call], Any],
    script: str,
    events: Events,
) -> Any:
    """Gives what the script's own call, `make`, does."""
    bound = inspect.signature(make.func).bind(*make.args, **make.keywords)
    bound.apply_defaults()
    module, inputs, named = subject_of(target, bound.arguments)
    if nesting.is_inside or not isinstance(module, torch.nn.Module) or bound.arguments.get("dynamo") is False:
        events.tell("other_compiler", name=f"{make.func.__module__}.{make.func.__name__} in another form")
        return make()
    made: list[Any] = []
    undos: list[undo.Undo] = []
    grad_enabled = torch.is_grad_enabled()

    def make_and_run(*inputs: Any, **named: Any) -> Any:
        with torch.set_grad_enabled(grad_enabled):
            made.append(make())
        # The script asked for no run, and one writes to its real buffers and example inputs, and draws random numbers.
        with private.looking_only():
            undos.extend(undo.of_memory(State(roots_of(call)).tensors.values()))
            undos.append(functools.partial(torch.set_rng_state, torch.get_rng_state()))
        return RUNNERS[target](made[0], *inputs, **named)

    settings = {
        "dynamic": bool(make.keywords.get("dynamic_shapes")) or None,
        "strict": make.keywords.get("strict") or None,
    }
    site = Site(-1 - len(origins), module, settings, target, position_in(script))
    call = Call(site, make_and_run, inputs, named, is_deployment=True)
    nesting.is_inside = True
    try:
        # Gradients do not apply to what is deployed.
        with torch.no_grad():
            on_call(call)
    except Exception:
        # The watcher has told of an error in the run, which the script itself would not have met.
        if not made:
            raise
    finally:
        nesting.is_inside = False
        with private.looking_only():
            for restore in undos:
                restore()
    # With compilation off, nothing has made it yet.
    made = made or [make()]
    origins[id(made[0])] = made[0], module
    return made[0]
