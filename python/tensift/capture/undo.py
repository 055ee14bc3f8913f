"""Takes back what eager has done to tensors and Python objects, where CUDA leaves no fork to run it in."""

import collections
import contextlib
import functools
import io
import operator
import random
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.nn.modules.lazy import LazyModuleMixin

from . import private, reach
from .state import State, is_array

Undo = Callable[[], object]


class IrreversibleError(Exception):
    """The compiled call would start from another state than eager did."""

    def __init__(self, what: str, is_done: bool) -> None:
        super().__init__(f"CUDA rules out a fork, and what eager does to {what} cannot be undone")
        self.is_done = is_done


def of_memory(tensors: Iterable[Any]) -> Iterator[Undo]:
    def bytes_of(storage: Any) -> torch.Tensor:
        return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)

    def undo(storage: Any, saved: torch.Tensor) -> None:
        if storage.nbytes() != len(saved):
            storage.resize_(len(saved))
        # Memory that nothing has written to may be read-only.
        if not torch.equal(bytes_of(storage).cpu(), saved):
            bytes_of(storage).copy_(saved)

    storages = {}
    for tensor in tensors:
        # Fake, sparse and wrapping tensors have no memory of their own.
        with contextlib.suppress(RuntimeError, AttributeError):
            if (storage := tensor.untyped_storage()).device.type != "meta" and storage.data_ptr():
                storages[id(storage)] = storage
    return (functools.partial(undo, x, bytes_of(x).to("cpu", copy=True)) for x in storages.values())


def of_attribute(owner: Any, name: str) -> Undo:
    try:
        return functools.partial(object.__setattr__, owner, name, object.__getattribute__(owner, name))
    except (AttributeError, ValueError):
        return functools.partial(object.__delattr__, owner, name)


def of_dict(mapping: dict[Any, Any]) -> Undo:
    plain: Any = collections.OrderedDict if isinstance(mapping, collections.OrderedDict) else dict
    saved = reach.items_of(mapping)

    def undo() -> None:
        now = reach.items_of(mapping)
        # Dynamo's guards notice any write to a dict.
        if len(now) != len(saved) or not all(all(map(operator.is_, *pair)) for pair in zip(now, saved, strict=True)):
            plain.clear(mapping)
            for key, value in saved:
                plain.__setitem__(mapping, key, value)

    return undo


def of_items(plain: Any, fill: str) -> Callable[[Any], Undo]:
    def save(container: Any) -> Undo:
        items = list(plain.__iter__(container))
        return lambda: (plain.clear(container), getattr(plain, fill)(container, items))

    return save


def of_class(kind: type) -> Undo:
    saved = dict(vars(kind))

    def undo() -> None:
        for name in vars(kind).keys() - saved.keys():
            delattr(kind, name)
        for name, member in saved.items():
            if vars(kind).get(name) is not member:
                setattr(kind, name, member)

    return undo


def of_pickled(value: Any) -> Undo:
    return functools.partial(value.__setstate__, value.__getstate__())


BY_KIND: dict[Any, Callable[[Any], Undo]] = {
    dict: of_dict,
    list: of_items(list, "extend"),
    collections.deque: of_items(collections.deque, "extend"),
    bytearray: of_items(bytearray, "extend"),
    set: of_items(set, "update"),
    type: of_class,
    (random.Random, io.StringIO, io.BytesIO): of_pickled,
}


def undos_of(value: Any) -> Iterator[Undo]:
    kind: type = type(value)
    yield from (save(value) for base, save in BY_KIND.items() if issubclass(kind, base))
    yield from (of_attribute(value, name) for name in reach.slots_of(kind))
    if not issubclass(kind, type | types.ModuleType) or reach.is_users_module(value.__name__):
        with contextlib.suppress(AttributeError):
            if isinstance(attributes := object.__getattribute__(value, "__dict__"), dict):
                yield of_dict(attributes)
    if kind is types.FunctionType and not reach.is_library_file(value.__code__.co_filename):
        yield of_dict(value.__globals__)
        yield from (of_attribute(cell, "cell_contents") for cell in value.__closure__ or ())
    if issubclass(kind, torch.nn.Module):
        yield from (of_dict(table) for table in vars(value).values() if isinstance(table, dict))
    if issubclass(kind, torch.Tensor) and value.is_leaf:
        yield from (of_attribute(value, name) for name in ("requires_grad", "grad"))


@contextlib.contextmanager
def restoring(look: Callable[[], State], tensors: Iterable[Any]) -> Iterator[None]:
    before = look()
    if before.has_iterators:
        raise IrreversibleError("an iterator", is_done=False)
    if any(issubclass(type(value), LazyModuleMixin) for _, value in before.seen.values()):
        raise IrreversibleError("a lazy module", is_done=False)
    with private.looking_only():
        undos = [undo for _, value in before.seen.values() for undo in undos_of(value)]
        undos += [functools.partial(x.__setitem__, ..., x.copy()) for x in before.tensors.values() if is_array(x)]
        undos += [*of_memory(tensors), functools.partial(random.setstate, random.getstate())]
        traits = {code: traits_of(x) for code, x in before.tensors.items()}
    try:
        with torch.random.fork_rng():
            yield
    finally:
        with private.looking_only():
            for undo in undos:
                # The check below tells.
                with contextlib.suppress(Exception):
                    undo()
    now = look()
    with private.looking_only():
        changed = [*now.changes_since(before), *now.new_tensors_since(before)]
        changed += [code for code, x in before.tensors.items() if traits_of(x) != traits[code]]
    if changed:
        raise IrreversibleError((now.names | before.names)[changed[0]], is_done=True)


def traits_of(tensor: Any) -> object:
    is_dense = isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided
    return (tensor.shape, tensor.stride(), tensor.grad_fn) if is_dense else None
