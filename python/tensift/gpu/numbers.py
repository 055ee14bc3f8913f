"""Triton's number formats in NumPy. Every integer is held signed, and a narrow float in a wide one."""

from typing import Any

import numpy as np
import torch

Array = Any

NARROW_FLOATS = {"bf16": torch.bfloat16, "f8E4M3FN": torch.float8_e4m3fn, "f8E5M2": torch.float8_e5m2}
HELD_AS: dict[str, Any] = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
} | dict.fromkeys(NARROW_FLOATS, np.float32)
STORED_AS = HELD_AS | {"i1": np.int8, "bf16": np.int16, "f8E4M3FN": np.int8, "f8E5M2": np.int8}


def to_stored(values: Array, element: str) -> Array:
    if element not in NARROW_FLOATS:
        return np.asarray(values).astype(STORED_AS[element], copy=False)
    narrow = torch.from_numpy(np.array(values, np.float32)).to(NARROW_FLOATS[element])
    return narrow.view(torch.int16 if element == "bf16" else torch.int8).numpy()


def from_stored(stored: Array, element: str) -> Array:
    if element not in NARROW_FLOATS:
        return stored.astype(HELD_AS[element], copy=False)
    return torch.from_numpy(np.array(stored)).view(NARROW_FLOATS[element]).float().numpy()


def rounded(values: Array, element: str) -> Array:
    """To nearest, or for an integer to its low bits."""
    values = np.asarray(values)
    if element == "i1" and values.dtype != np.bool_:
        return values & 1 != 0
    if element.startswith("f8"):
        # The device's conversion saturates.
        largest = torch.finfo(NARROW_FLOATS[element]).max
        values = np.clip(values.astype(np.float32), -largest, largest)
    if element in NARROW_FLOATS:
        return from_stored(to_stored(values, element), element)
    return values.astype(HELD_AS[element], copy=False)


def signed(values: Array) -> Array:
    return -values.astype(np.int8) if values.dtype == np.bool_ else values


def unsigned(values: Array) -> Array:
    return values.view(f"u{values.dtype.itemsize}")


def bitcast(values: Array, source: str, element: str) -> Array:
    return from_stored(to_stored(values, source).view(STORED_AS[element]), element)


def truncated(values: Array, element: str, is_signed: bool) -> Array:
    """A float as an integer. The device saturates at 32 or 64 bits, and makes zero of a NaN."""
    limits = np.iinfo(("int" if is_signed else "uint") + ("64" if element == "i64" else "32"))
    whole = np.nan_to_num(np.trunc(values.astype(np.float64)))
    inside = np.clip(whole, limits.min, np.nextafter(float(limits.max), 0) if element == "i64" else limits.max)
    return np.where(whole >= float(limits.max), limits.dtype.type(limits.max), inside.astype(limits.dtype))


def literal(text: str, element: str) -> Array:
    if element.startswith("i"):
        return rounded(np.int64({"true": "1", "false": "0"}.get(text, text)), element)
    if text.startswith("0x"):
        stored = np.dtype(STORED_AS[element])
        return from_stored(np.array(int(text, 16), f"u{stored.itemsize}").view(stored), element)
    return rounded(np.float64(text), element)
