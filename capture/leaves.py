"""Finds the tensors and plain values inside whatever a function takes or returns."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import torch
import torch_internals
from torch_tensors import COMPARABLE

MAX_DEPTH = 8
MAX_PLAIN_VALUES = 1000


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each with the Python that leads to it, such as `[0].logits`."""
    parts: list[tuple[str, Any]] = []
    if isinstance(value, Mapping):
        parts = [(f"[{key!r}]" if isinstance(key, str | int) else "[...]", item) for key, item in value.items()]
    elif isinstance(value, list | tuple):
        parts = [(f"[{index}]", item) for index, item in enumerate(value)]
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        parts = [(f".{field.name}", getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    if not parts or depth == MAX_DEPTH:
        yield path, value
        return
    for step, item in parts:
        yield from leaves(item, path + step, depth + 1)


def is_comparable(value: Any) -> bool:
    if type(value) not in (torch.Tensor, torch.nn.Parameter) or torch_internals.is_transformed(value):
        return False
    return str(value.dtype).removeprefix("torch.") in COMPARABLE and not (value.is_meta or value.is_nested)


def tensors_in(value: Any) -> list[torch.Tensor]:
    found = []
    for _, leaf in leaves(value):
        is_array = type(leaf).__module__ == "numpy" and getattr(getattr(leaf, "dtype", None), "name", "") in COMPARABLE
        if is_array or is_comparable(leaf):
            found.append(torch.tensor(leaf.copy()) if is_array else leaf)
    return found


def plain_values(value: Any, name: str) -> dict[str, str | float]:
    """Finite floats stay numbers, since they may be rounded. Of an object, only the type can be compared."""

    def spell(leaf: Any) -> str | float:
        if isinstance(leaf, float) and leaf - leaf == 0:
            return float(leaf)
        if leaf is None or isinstance(leaf, int | float | str | bytes | torch.dtype):
            return repr(leaf)[:200]
        return "a tensor" if isinstance(leaf, torch.Tensor) else f"a {type(leaf).__name__}"

    return {path: spell(leaf) for (path, leaf), _ in zip(leaves(value, name), range(MAX_PLAIN_VALUES), strict=False)}
