"""All that a call can reach, at one moment: tensors, and a description of every other value."""

import collections
import ctypes
import enum
import io
import random
import re
import types
import zlib
from collections.abc import Iterator
from typing import Any

import torch

from ..worker.tensors import COMPARABLE
from . import private, reach
from .reach import Parts, Place

MAX_VALUES = 300_000
MAX_TEXT = 200
RETURN_VALUE = "list((lambda items: (yield (yield from items)))({}))[-1]"
ITEMS_OF_AN_ITERATOR = 16
ABSENT = "nothing"
SCALARS = (int, str, bytes, complex, range, enum.Enum, torch.dtype, torch.device, torch.layout, torch.memory_format)
# Two of these that are equal may or may not be one object.
WITHOUT_IDENTITY = (tuple, frozenset, slice, types.MethodType, types.BuiltinFunctionType)
# By a pair of descriptions, what it is that differs.
ASPECTS = {
    r"(a \w+) of length .*\n\1 of length .*": "len({})",
    r"(a \w+) with the keys .*\n\1 with the keys .*": "list({})",
    r"(a \w+)( that requires a gradient)?\n\1( that requires a gradient)?": "{}.requires_grad",
    r"(a \w*set) of .*\n\1 of .*": "sorted(map(repr, {}))",
    r"(a \w+IO) of .*\n\1 of .*": "{}.getvalue()",
    r"a random generator .*\na random generator .*": "hash({}.getstate()[1])",
    r"the (class|function) .*\nthe \1 .*": "{}.__name__",
    r"an? .*\n.*|.*\nan? .*": "type({}).__name__",
}
# Finite floats stay numbers, since they may be rounded.
Description = str | float


def is_comparable(value: Any) -> bool:
    if not issubclass(type(value), torch.Tensor) or private.hides_its_values(value):
        return False
    has_no_values = value.is_meta or value.is_nested or torch.nn.parameter.is_lazy(value)
    return str(value.dtype).removeprefix("torch.") in COMPARABLE and not has_no_values


def is_array(value: Any) -> bool:
    return type(value).__module__ == "numpy" and getattr(getattr(value, "dtype", None), "name", "") in COMPARABLE


def as_tensor(value: Any) -> torch.Tensor:
    return torch.tensor(value.copy()) if is_array(value) else value


def fingerprint(value: Any) -> str:
    """A kernel may write to a tensor and leave its version as it was."""
    tensor = as_tensor(value).detach()
    layout = f"with strides {list(tensor.stride())}" if tensor.layout == torch.strided else str(tensor.layout)
    dense = (tensor if tensor.layout == torch.strided else tensor.to_dense()).cpu()
    has_memory = dense.numel() > 0 and dense.untyped_storage().nbytes() > 0
    if has_memory:
        for dim in (dim for dim, stride in enumerate(dense.stride()) if stride == 0):
            dense = dense.narrow(dim, 0, 1)
        dense = dense.resolve_conj().resolve_neg().contiguous()
    checksum = zlib.crc32((ctypes.c_char * dense.nbytes).from_address(dense.data_ptr())) if has_memory else 0
    return f"{tensor.dtype}{list(tensor.shape)} {layout} and checksum {checksum:08x}"


def shortened(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[:MAX_TEXT]}... (checksum {zlib.crc32(text.encode(errors='replace')):08x})"


def is_iterator(value: Any) -> bool:
    return type(value).__module__ in ("builtins", "itertools", "collections") and hasattr(value, "__next__")


def spell_key(key: Any) -> str:
    if isinstance(key, tuple):
        return f"({', '.join(map(spell_key, key))})"
    return repr(key) if key is None or isinstance(key, (*SCALARS, float)) else f"a {type(key).__name__}"


def describe(value: Any) -> str:
    """Without its parts, which are described in their own places."""
    kind = type(value)
    if issubclass(kind, dict):
        return f"a {kind.__name__} with the keys [{', '.join(spell_key(key) for key, _ in reach.items_of(value))}]"
    if issubclass(kind, list | tuple | collections.deque):
        return f"a {kind.__name__} of length {len(value)}"
    if issubclass(kind, set | frozenset):
        return f"a {kind.__name__} of {{{', '.join(sorted(map(spell_key, value)))}}}"
    if issubclass(kind, io.StringIO | io.BytesIO) and not value.closed:
        return f"a {kind.__name__} of {value.getvalue()!r}"
    if issubclass(kind, random.Random) and kind is not random.SystemRandom:
        return f"a random generator in the state {hash(value.getstate()[1]) % 2**32:08x}"
    if issubclass(kind, type | types.FunctionType):
        return f"the {'class' if issubclass(kind, type) else 'function'} {value.__name__}"
    if kind in (bytearray, slice) or kind.__module__ in ("decimal", "fractions", "array"):
        return repr(value)
    return "an iterator" if is_iterator(value) else f"a {kind.__name__}"


def telling_apart(code: str, want: Description, got: Description, codes: dict[str, str]) -> dict[str, Any]:
    """The expression in which a repro sees that the two differ. `codes` is by the names of places."""
    both = f"{want}\n{got}"
    if (other := re.search(r"^the same object as (.*)", both, re.MULTILINE)) and other[1] in codes:
        return {"code": f"{code} is {codes[other[1]]}", "is_python_value": True}
    aspect = next((aspect for pattern, aspect in ASPECTS.items() if re.fullmatch(pattern, both)), "{}")
    return {"code": code and aspect.format(code), "is_python_value": " and checksum " not in both}


def difference(
    place: Place, want: Description, got: Description, shaken: list[Description], codes: dict[str, str]
) -> dict[str, Any]:
    """As capture/judged_call.cpp reads it."""
    told = {"name": place.name, "place": place.code, "eager": want, "compiled": got, "shaken": shaken}
    return told | telling_apart(place.code, want, got, codes)


def modes() -> dict[str, object]:
    """What a function can leave switched for the code after it."""
    return {
        "torch.is_grad_enabled()": torch.is_grad_enabled(),
        "torch.is_inference_mode_enabled()": torch.is_inference_mode_enabled(),
        "torch.is_autocast_enabled('cpu')": torch.is_autocast_enabled("cpu"),
        "torch.get_autocast_dtype('cpu')": torch.get_autocast_dtype("cpu"),
        "torch.get_default_dtype()": torch.get_default_dtype(),
        "torch.are_deterministic_algorithms_enabled()": torch.are_deterministic_algorithms_enabled(),
    }


def drained(iterator: Iterator[Any]) -> tuple[list[Any], Any]:
    """Its first items, and what a generator returns if it ends among them."""
    items = []
    try:
        for _ in range(ITEMS_OF_AN_ITERATOR):
            items.append(next(iterator))
    except StopIteration as stop:
        return items, stop.value
    return items, None


class State:
    """The tables are by the code of a place. Iterators are used up if it `drains`, which is for a fork to do."""

    def __init__(self, *roots: list[tuple[Place, Any]], drains: bool = False) -> None:
        self.names: dict[str, str] = {}
        self.described: dict[str, Description] = {}
        # NumPy's arrays too.
        self.tensors: dict[str, Any] = {}
        # The attributes of tensors, among which the compiler leaves notes of its own.
        self.on_tensors: set[str] = set()
        # By name, those whose values lie in other tensors.
        self.wrappers: dict[str, Any] = {}
        # What could not be looked into.
        self.hidden: list[str] = []
        self.has_iterators = False
        self.drains = drains
        # Holding each object keeps its id from being used again.
        self.seen: dict[int, tuple[Place, Any]] = {}
        for group in (*roots, [(Place(code, code), mode) for code, mode in modes().items()]):
            self.walk(collections.deque(group))

    def walk(self, pending: collections.deque[tuple[Place, Any]]) -> None:
        while pending and len(self.described) < MAX_VALUES:
            place, value = pending.popleft()
            self.names[place.code] = place.name
            try:
                pending.extend(self.visit(place, value))
            except Exception as error:
                self.hidden.append(f"{place.name}, which raises {type(error).__name__} when it is read")
        if pending:
            self.hidden.append(f"all but {MAX_VALUES} of the Python values that it can reach")

    def visit(self, place: Place, value: Any) -> Parts:
        kind = type(value)
        if issubclass(kind, torch.Tensor):
            yield from self.visit_tensor(place, value)
        elif is_array(value):
            self.described[place.code], self.tensors[place.code] = "a NumPy array", value
        elif issubclass(kind, float) and value - value == 0:
            self.described[place.code] = float(value)
        elif value is None or issubclass(kind, (*SCALARS, float)):
            self.described[place.code] = shortened(repr(value))
        elif id(value) in self.seen and not (issubclass(kind, WITHOUT_IDENTITY) or is_iterator(value)):
            self.described[place.code] = f"the same object as {self.seen[id(value)][0].name}"
        else:
            self.seen[id(value)] = place, value
            self.described[place.code] = shortened(describe(value))
            self.has_iterators |= is_iterator(value)
            if self.drains and is_iterator(value):
                items, returned = drained(value)
                yield place.inside(f"list(itertools.islice({{}}, {ITEMS_OF_AN_ITERATOR}))"), items
                if returned is not None:
                    yield Place(f"what {place.name} returns at its end", RETURN_VALUE.format(place.code)), returned
            yield from reach.parts_of(place, value)

    def visit_tensor(self, place: Place, tensor: torch.Tensor) -> Parts:
        kind = "tensor" if type(tensor) is torch.Tensor else type(tensor).__name__
        self.described[place.code] = f"a {kind}{' that requires a gradient' * tensor.requires_grad}"
        if torch.nn.parameter.is_lazy(tensor):
            return
        if is_comparable(tensor):
            self.tensors[place.code] = tensor
        elif tensor.is_meta:
            self.described[place.code] = f"a meta tensor of {tensor.dtype}{list(tensor.shape)}"
        elif contents := private.contents_of(tensor):
            self.wrappers[place.name] = tensor
            yield from ((place.inside(template), inner) for template, inner in contents.items())
        else:
            self.hidden.append(f"{place.name}, a kind of tensor whose values tensift cannot read")
        if id(tensor) in self.seen:
            return
        self.seen[id(tensor)] = place, tensor
        if tensor.requires_grad and (tensor.is_leaf or tensor.retains_grad):
            yield place.then(".grad"), tensor.grad
        if (tangent := private.tangent_of(tensor)) is not None:
            yield place.inside("torch.autograd.forward_ad.unpack_dual({}).tangent"), tangent
        if reach.is_users_module(type(tensor).__module__):
            yield place.inside("type({})"), type(tensor)
        attributes = list(reach.of_attributes(place, vars(tensor), with_private=False))
        self.on_tensors.update(attribute.code for attribute, _ in attributes)
        yield from attributes

    def changes_since(self, earlier: "State") -> dict[str, Description]:
        changed = {code: now for code, now in self.described.items() if earlier.described.get(code) != now}
        return changed | dict.fromkeys(sorted(earlier.described.keys() - self.described.keys()), ABSENT)

    def new_tensors_since(self, earlier: "State") -> list[str]:
        """Those of the result come first."""
        codes = [code for code, tensor in self.tensors.items() if earlier.tensors.get(code) is not tensor]
        return sorted(codes, key=lambda code: not self.names[code].startswith("result"))
