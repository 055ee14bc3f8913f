"""Runs the scripts that tensift emits, eagerly or compiled, and sends back tensors. It judges nothing."""

import faulthandler
import importlib
import json
import os
import platform
import socket
import sys
import types
import warnings
from pathlib import Path
from typing import Any

import isolation
import torch
import torch_failures
import torch_internals
import torch_probes
from torch_tensors import Message, RefusalError, observation, observe_outputs

CHANNEL_DESCRIPTOR = 3


def observe_call(
    module: types.ModuleType, function: Any, inputs: list[Any], call: int, backward: bool
) -> list[Message]:
    torch.manual_seed(0)
    returned = module.run(function, inputs) if hasattr(module, "run") else function(*inputs)
    observations = observe_outputs(list(returned) if isinstance(returned, tuple) else [returned], inputs, call)
    for index, x in enumerate(inputs):
        if not isinstance(x, torch.Tensor):
            continue
        observations.append(observation("input", index, x, call))
        if backward and x.requires_grad and x.is_leaf:
            observations.append(observation("gradient", index, torch.zeros_like(x) if x.grad is None else x.grad, call))
    return observations


def load(script: str, side: str) -> types.ModuleType:
    # Dynamo finds a function's globals through its module's name, and remembers the module across a reset.
    module = types.ModuleType(f"{Path(script).stem}_{side}")
    module.__file__ = script
    sys.modules[module.__name__] = module
    try:
        exec(compile(Path(script).read_text(encoding="utf-8"), script, "exec"), module.__dict__)
    except Exception as error:
        raise RefusalError(f"torch.compile does not accept the program's options: {error}"[:400]) from error
    return module


def device_answers() -> bool:
    """After an assertion in a kernel, a GPU refuses all further work from this process."""
    try:
        torch.ones(1).cpu()
    except RuntimeError:
        return False
    return True


def run(request: Message) -> Message:
    is_eager = request["side"] == "eager"
    torch_internals.reset()
    module = load(request["script"], request["side"])
    function = module.program if is_eager else module.compiled
    observations: list[Message] = []
    try:
        for call, make_inputs in enumerate(request["calls"]):
            observations += observe_call(module, function, getattr(module, make_inputs)(), call, request["backward"])
    except RefusalError:
        raise
    except Exception as error:
        return {"failure": torch_failures.describe(error, request["side"]), "spent": not device_answers()}
    finally:
        if hasattr(module, "library"):
            torch_internals.unregister(module.library)
    return {"observations": observations, "fallback": "" if is_eager else torch_internals.fallback_reason()}


def run_probed(request: Message) -> Message:
    with torch_probes.probing(request["probe"]) as steps:
        return run(request) | {"steps": steps}


def find_backend(name: str) -> Any:
    if ":" in name:
        module, function = name.split(":", 1)
        try:
            return getattr(importlib.import_module(module), function)
        except (ImportError, AttributeError) as error:
            raise RefusalError(f"cannot load the backend '{name}': {error}") from error
    if name not in torch.compiler.list_backends(exclude_tags=()):
        raise RefusalError(f"PyTorch {torch.__version__} has no backend '{name}'")
    return name


def start(request: Message, coverage: torch_internals.LineCoverage) -> Message:
    find_backend(request["backend"])
    try:
        sample = torch.ones(32, device=request["device"])
    except Exception as error:
        raise RefusalError(f"cannot use the device '{request['device']}': {str(error).splitlines()[0]}") from error
    environment = {"torch": str(torch.__version__), "python": platform.python_version(), "os": platform.platform()}
    # If this fails, the set-up is broken, and every program would look like a bug.
    uses_inductor = request["backend"] == "inductor"
    torch.compile(lambda x: x.sin() + 1, backend="inductor" if uses_inductor else "aot_eager")(sample)
    if uses_inductor:
        environment["vector_isa"] = torch_internals.vector_isa()
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = request["cache"]
    return {"environment": environment, "line_coverage": request["coverage"] and coverage.start()}


def answer(request: Message, coverage: torch_internals.LineCoverage) -> Message:
    if "service" in request:
        module, function = request["service"].split(".")
        return {"result": getattr(importlib.import_module(module), function)(**request["arguments"])}
    if "script" in request:
        forks = request["probe"]["forks"] and isolation.can_fork()
        reply = isolation.in_fork(lambda: run_probed(request), request["side"]) if forks else run_probed(request)
        return {"steps": [], "coverage": coverage.take()} | reply
    return torch_internals.inductor_tables() if "tables" in request else start(request, coverage)


def main() -> None:
    faulthandler.enable()
    warnings.simplefilter("ignore")
    os.set_inheritable(CHANNEL_DESCRIPTOR, False)
    channel = socket.socket(fileno=CHANNEL_DESCRIPTOR)
    coverage = torch_internals.LineCoverage()
    for line in channel.makefile("rb"):
        request = json.loads(line)
        try:
            reply = answer(request, coverage)
        except RefusalError as error:
            reply = {"refusal": str(error)}
        channel.sendall(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    main()
