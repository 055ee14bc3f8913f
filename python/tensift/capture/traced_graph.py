"""Adds to a recording what else a graph needs: its inputs with their values, and its settings."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch

from ..channel import Message
from ..worker import internals
from ..worker.tensors import encode
from . import private
from .recorder import InexpressibleError, constant_argument

# A larger offset says only where a batch lay in its data set.
MAX_KEPT_OFFSET = 64
SAMPLE_SIZE = 64
# Steps of this length meet every row and column of a tensor alike.
SAMPLING_PRIME = 2_654_435_761

Encoder = Callable[[torch.Tensor], Message]


def sample_of(tensor: torch.Tensor) -> Message:
    """Like `encode`, but with the cells of only a few elements."""
    if tensor.numel() <= SAMPLE_SIZE:
        return encode(tensor)
    positions = torch.arange(SAMPLE_SIZE, device=tensor.device) * SAMPLING_PRIME % tensor.numel()
    try:
        taken = tensor.detach().take(positions)
    except NotImplementedError:
        taken = tensor.detach()[torch.unravel_index(positions, tensor.shape)]
    return encode(taken) | {"shape": list(tensor.shape), "strides": list(tensor.stride())}


def end_of(tensor: torch.Tensor) -> int:
    reach = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int(tensor.storage_offset()) + (reach + 1 if tensor.numel() > 0 else 0)


def span_of(tensor: torch.Tensor) -> int:
    is_strided = tensor.layout == torch.strided
    return max(tensor.numel(), end_of(tensor) - int(tensor.storage_offset()) if is_strided else 0)


def declaration(name: str, tensor: torch.Tensor, start: int, encoder: Encoder, owner: str = "") -> Message:
    return {
        "name": name,
        "tensor": {"dtype": str(tensor.dtype), "shape": list(tensor.shape)} if owner else encoder(tensor),
        "shares": owner,
        "strides": None if tensor.is_contiguous() else list(tensor.stride()),
        "offset": max(tensor.storage_offset() - start, 0),
        "requires_grad": tensor.requires_grad,
        "dynamic": private.dynamic_dims(tensor),
    }


def declare_inputs(outer: dict[str, torch.Tensor], encoder: Encoder) -> list[Message]:
    """Tensors in one storage become views of an input that spans them all."""
    groups: dict[tuple[int, torch.dtype], dict[str, torch.Tensor]] = {}
    for name, tensor in outer.items():
        storage = tensor.untyped_storage().data_ptr() if tensor.numel() > 0 else id(tensor)
        groups.setdefault((storage, tensor.dtype), {})[name] = tensor
    inputs = []
    for group in groups.values():
        name, first = next(iter(group.items()))
        start = min(int(tensor.storage_offset()) for tensor in group.values())
        if len(group) == 1:
            inputs.append(declaration(name, first, start if start > MAX_KEPT_OFFSET else 0, encoder))
            continue
        span = first.detach().as_strided([max(map(end_of, group.values())) - start], [1], start)
        inputs.append(declaration(f"{name}_base", span, start, encoder))
        inputs += [declaration(member, tensor, start, encoder, f"{name}_base") for member, tensor in group.items()]
    return inputs


def settings_of(keywords: dict[str, Any], changed: dict[str, Any]) -> Message:
    prefix = f"{private.INDUCTOR_CONFIG}."
    patched = {name.removeprefix(prefix): value for name, value in changed.items() if name.startswith(prefix)}
    options = patched | (keywords.get("options") or {})
    if keywords.get("mode") and options:
        options = internals.options_of_mode(keywords["mode"]) | options
    elif keywords.get("mode"):
        options["mode"] = keywords["mode"]
    if (keywords.get("backend") or "inductor") != "inductor":
        options = {name: value for name, value in options.items() if name == "fallback_random"}
    options |= {name: keywords.get(name) for name in ("dynamic", "fullgraph", "strict")}
    stated = []
    for name, value in options.items():
        with contextlib.suppress(InexpressibleError):
            stated += [(name, constant_argument(value))] if isinstance(value, bool | int | float | str) else []
    grad_mode = "inference_mode" if torch.is_inference_mode_enabled() else "" if torch.is_grad_enabled() else "no_grad"
    return {"options": stated, "grad_mode": grad_mode}


def graph_of(
    recording: Message, outer: dict[str, torch.Tensor], settings: Message, encoder: Encoder = encode
) -> Message:
    tensors = {name: x.detach() for name, x in outer.items()} if recording["writes_unseen"] else outer
    inputs = declare_inputs(tensors, encoder)
    inputs += [{"name": name, "tensor": x} for name, x in recording["constants"].items()]
    # A graph has to return something, also where the function only writes or raises.
    last_result = [node["results"][0] for node in recording["nodes"][-1:]]
    outputs = recording["outputs"] or last_result or list(outer)[:1]
    if not outputs:
        return {"refusal": "the function uses no tensor"}
    told = {name: recording[name] for name in ("nodes", "operators", "decisions", "gap")}
    return settings | told | {"inputs": inputs, "outputs": outputs}
