"""Tensors in the form in which they travel to the judge."""

import ctypes
import os
import tempfile
from typing import Any

import torch

from ..channel import Message, RefusalError

MAX_INLINE_ELEMENTS = 4096
COMPARABLE = {
    *("bool", "uint8", "int8", "int16", "int32", "int64", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"),
    *("complex32", "complex64", "complex128"),
}


def cells_of(tensor: torch.Tensor) -> Message:
    # Some sparse layouts write to their own parts on the way.
    with torch.inference_mode(tensor.is_inference()):
        dense = (tensor.to_dense() if tensor.layout != torch.strided else tensor).cpu()
    wide = torch.complex128 if dense.is_complex() else torch.float64 if dense.is_floating_point() else torch.int64
    flat = torch.empty(dense.numel(), dtype=wide, device="cpu")
    flat.view(dense.shape).copy_(dense)
    if flat.numel() <= MAX_INLINE_ELEMENTS:
        # Floats travel as the bits of a double, because JSON has no NaN.
        return {"cells": flat.view(torch.int64).tolist() if flat.numel() > 0 else []}
    descriptor, path = tempfile.mkstemp(dir=os.environ["TENSIFT_PROGRAM_FOLDER"])
    with open(descriptor, "wb") as file:
        file.write((ctypes.c_char * flat.nbytes).from_address(flat.data_ptr()))
    return {"cells_file": path}


def encode(tensor: torch.Tensor) -> Message:
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in COMPARABLE:
        raise RefusalError(f"the program returns a tensor of {dtype}, a dtype that tensift cannot compare")
    sparse = tensor.layout != torch.strided
    layout = {"shape": list(tensor.shape), "sparse": sparse, "strides": [] if sparse else list(tensor.stride())}
    return {"dtype": dtype} | cells_of(tensor.detach()) | layout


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


def observation(role: str, index: int, tensor: torch.Tensor, call: int = 0) -> Message:
    return {"role": role, "call": call, "index": index, "tensor": encode(tensor)}


def aliases_of(outputs: list[Any], inputs: list[Any]) -> list[list[int]]:
    """For each output, the inputs and earlier outputs whose memory it shares. Outputs count on from inputs."""
    values = [*inputs, *outputs]
    by_storage: dict[int, list[int]] = {}
    aliases = []
    for index, value in enumerate(values):
        is_strided = isinstance(value, torch.Tensor) and value.layout == torch.strided
        earlier = by_storage.setdefault(value.untyped_storage().data_ptr(), []) if is_strided else []
        if index >= len(inputs):
            aliases.append([other for other in earlier if shares_memory(value, values[other])])
        earlier.append(index)
    return aliases


def results_in(returned: Any) -> list[torch.Tensor]:
    return list(returned) if isinstance(returned, tuple | list) else [returned]


def observe_outputs(outputs: list[torch.Tensor], inputs: list[Any], call: int = 0) -> list[Message]:
    return [
        observation("output", index, outputs[index], call) | {"aliases": aliases}
        for index, aliases in enumerate(aliases_of(outputs, inputs))
    ]
