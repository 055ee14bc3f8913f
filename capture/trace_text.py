"""Makes a graph of a recording: its text, and beside that the values of its inputs."""

from typing import Any

import script_internals
import torch
import torch_internals
from torch_tensors import Message, encode

# A larger offset says only where a batch lay in its data set.
MAX_KEPT_OFFSET = 64


def end_of(tensor: torch.Tensor) -> int:
    reach = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int(tensor.storage_offset()) + (reach + 1 if tensor.numel() > 0 else 0)


def span_of(tensor: torch.Tensor) -> int:
    is_strided = tensor.layout == torch.strided
    return max(tensor.numel(), end_of(tensor) - int(tensor.storage_offset()) if is_strided else 0)


def declaration(name: str, tensor: torch.Tensor, start: int, owner: str = "") -> str:
    words = [f"input {name} {tensor.dtype}{list(tensor.shape)}"]
    if owner:
        words.append(f"shares={owner}")
    if not tensor.is_contiguous():
        words.append(f"strides={list(tensor.stride())}")
    if tensor.storage_offset() > start:
        words.append(f"offset={tensor.storage_offset() - start}")
    if tensor.requires_grad:
        words.append("requires_grad")
    if dims := script_internals.dynamic_dims(tensor):
        words.append(f"dynamic={dims}")
    return " ".join(words)


def declare_inputs(outer: dict[str, torch.Tensor]) -> tuple[list[str], dict[str, Message]]:
    """Tensors in one storage become views of an input that spans them all."""
    groups: dict[tuple[int, torch.dtype], dict[str, torch.Tensor]] = {}
    for name, tensor in outer.items():
        storage = tensor.untyped_storage().data_ptr() if tensor.numel() > 0 else id(tensor)
        groups.setdefault((storage, tensor.dtype), {})[name] = tensor
    lines, values = [], {}
    for group in groups.values():
        name, first = next(iter(group.items()))
        start = min(int(tensor.storage_offset()) for tensor in group.values())
        if len(group) == 1:
            lines.append(declaration(name, first, start if start > MAX_KEPT_OFFSET else 0))
            values[name] = encode(first)
            continue
        span = first.detach().as_strided([max(map(end_of, group.values())) - start], [1], start)
        lines.append(declaration(f"{name}_base", span, start))
        lines += [declaration(member, tensor, start, f"{name}_base") for member, tensor in group.items()]
        values[f"{name}_base"] = encode(span)
    return lines, values


def settings_lines(keywords: dict[str, Any], changed: dict[str, Any]) -> list[str]:
    prefix = f"{script_internals.INDUCTOR_CONFIG}."
    patched = {name.removeprefix(prefix): value for name, value in changed.items() if name.startswith(prefix)}
    options = patched | (keywords.get("options") or {})
    if keywords.get("mode") and options:
        options = torch_internals.options_of_mode(keywords["mode"]) | options
    elif keywords.get("mode"):
        options["mode"] = keywords["mode"]
    if (keywords.get("backend") or "inductor") != "inductor":
        options = {name: value for name, value in options.items() if name == "fallback_random"}
    options |= {name: keywords.get(name) for name in ("dynamic", "fullgraph")}
    lines = [
        f"option {name}={value!r}" for name, value in options.items() if isinstance(value, bool | int | float | str)
    ]
    if torch.is_inference_mode_enabled():
        return [*lines, "with inference_mode"]
    return lines if torch.is_grad_enabled() else [*lines, "with no_grad"]


def graph_of(recording: Message, outer: dict[str, torch.Tensor], settings: list[str]) -> Message:
    inputs, values = declare_inputs({n: x.detach() for n, x in outer.items()} if recording["writes_unseen"] else outer)
    inputs += [f"input {name} {x['dtype']}{x['shape']}" for name, x in recording["constants"].items()]
    # A graph has to return something, also where the function only writes or raises.
    last_result = [line.split()[0].rstrip(",") for line in recording["lines"][-1:]]
    outputs = recording["outputs"] or last_result or list(outer)[:1]
    lines = ["tensift-graph 1", *settings, *inputs, *recording["lines"], f"return {', '.join(outputs)}"]
    return {
        "text": "\n".join(lines) + "\n",
        "values": values | recording["constants"],
        "operators": recording["operators"],
        "gap": recording["gap"],
    }
