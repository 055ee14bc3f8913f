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

import torch
import torch_failures
import torch_internals

Message = dict[str, Any]

CHANNEL_DESCRIPTOR = 3
COMPARABLE = {
    *("bool", "uint8", "int8", "int16", "int32", "int64", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"),
    *("complex32", "complex64", "complex128"),
}


class RefusalError(Exception):
    """The request is at fault, not PyTorch."""


def cells_of(tensor: torch.Tensor) -> Any:
    dense = (tensor.to_dense() if tensor.layout != torch.strided else tensor).cpu()
    wide = torch.complex128 if dense.is_complex() else torch.float64 if dense.is_floating_point() else torch.int64
    flat = torch.empty(dense.numel(), dtype=wide, device="cpu")
    flat.view(dense.shape).copy_(dense)
    # Floats travel as the bits of a double, because JSON has no NaN.
    return flat.view(torch.int64).tolist() if flat.numel() > 0 else []


def encode(tensor: torch.Tensor) -> Message:
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in COMPARABLE:
        raise RefusalError(f"the program returns a tensor of {dtype}, a dtype that tensift cannot compare")
    sparse = tensor.layout != torch.strided
    layout = {"shape": list(tensor.shape), "sparse": sparse, "strides": [] if sparse else list(tensor.stride())}
    return {"dtype": dtype, "cells": cells_of(tensor.detach())} | layout


def shares_memory(a: Any, b: Any) -> bool:
    if not all(isinstance(x, torch.Tensor) and x.layout == torch.strided and x.numel() > 0 for x in (a, b)):
        return False
    if a.untyped_storage().data_ptr() != b.untyped_storage().data_ptr():
        return False
    # Apart from one another in one storage, they behave as if each had its own.
    marks = torch.zeros(max(x.untyped_storage().nbytes() for x in (a, b)), dtype=torch.bool, device="cpu")

    def bytes_of(x: torch.Tensor) -> torch.Tensor:
        size = x.element_size()
        return marks.as_strided([*x.shape, size], [*(size * step for step in x.stride()), 1], size * x.storage_offset())

    bytes_of(a).fill_(True)
    return bool(bytes_of(b).any())


def observe_call(
    module: types.ModuleType, function: Any, inputs: list[Any], call: int, backward: bool
) -> list[Message]:
    torch.manual_seed(0)
    returned = module.run(function, inputs) if hasattr(module, "run") else function(*inputs)
    outputs = returned if isinstance(returned, tuple) else (returned,)

    def observation(role: str, index: int, tensor: torch.Tensor) -> Message:
        return {"role": role, "call": call, "index": index, "tensor": encode(tensor)}

    observations = [
        observation("output", index, output)
        | {"aliases": [i for i, x in enumerate([*inputs, *outputs[:index]]) if shares_memory(output, x)]}
        for index, output in enumerate(outputs)
    ]
    for index, x in enumerate(inputs):
        if not isinstance(x, torch.Tensor):
            continue
        observations.append(observation("input", index, x))
        if backward and x.requires_grad and x.is_leaf:
            observations.append(observation("gradient", index, torch.zeros_like(x) if x.grad is None else x.grad))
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
    if "script" in request:
        return run(request) | {"coverage": coverage.take()}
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
