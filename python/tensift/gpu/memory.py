"""A kernel's view of its tensors. Each lies far from the others, so an address tells which one it was meant for."""

import ctypes
from typing import Any

import numpy as np
import torch

from .errors import OutOfBoundsError
from .libdevice import Function
from .numbers import HELD_AS, STORED_AS, Array, from_stored, rounded, to_stored

DISTANCE_BITS = 44


class Memory:
    def __init__(self) -> None:
        self._storages: list[tuple[str, Array]] = []
        # The addresses of the storages that it has read and written.
        self._touched: dict[str, set[int]] = {"loads": set(), "stores": set()}

    def stores_where_it_loads(self) -> bool:
        return not self._touched["loads"].isdisjoint(self._touched["stores"])

    def address_of(self, name: str, tensor: torch.Tensor) -> Array:
        """A kernel may reach all of its storage, since Inductor passes a view for the buffer behind it."""
        storage = tensor.untyped_storage()
        cells: Any = (ctypes.c_uint8 * storage.nbytes()).from_address(storage.data_ptr())
        self._storages.append((name, np.frombuffer(cells, np.uint8)))
        return np.int64((len(self._storages) << DISTANCE_BITS) + tensor.storage_offset() * tensor.element_size())

    def load(self, element: str, addresses: Array, mask: Array = None, other: Array = None) -> Array:
        """A lane that is masked off and has no `other` holds zero, as it does on the device."""
        if mask is None or mask.all():
            cells, places = self._locate("loads", element, addresses)
            return from_stored(cells[places], element)
        values = np.zeros(mask.shape, HELD_AS[element]) if other is None else np.array(other)
        if mask.any():
            values[mask] = self.load(element, addresses[mask])
        return values

    def store(self, element: str, addresses: Array, values: Array, mask: Array = None) -> None:
        if mask is not None:
            addresses, values = addresses[mask], values[mask]
        if addresses.size > 0:
            cells, places = self._locate("stores", element, addresses)
            cells[places] = to_stored(values, element)

    def update(self, element: str, combine: Function, addresses: Array, values: Array, mask: Array = None) -> Array:
        """Atomically, so lanes with one address take turns. Gives what each has found there."""
        found = np.zeros(addresses.shape, HELD_AS[element])
        waiting = np.arange(addresses.size) if mask is None else np.flatnonzero(mask)
        addresses, values = addresses.reshape(-1), values.reshape(-1)
        while waiting.size > 0:
            first = np.unique(addresses[waiting], return_index=True)[1]
            lanes, waiting = waiting[first], np.delete(waiting, first)
            found.flat[lanes] = old = self.load(element, addresses[lanes])
            self.store(element, addresses[lanes], rounded(combine(old, values[lanes]), element))
        return found

    def _locate(self, verb: str, element: str, addresses: Array) -> tuple[Array, Array]:
        lowest, highest = int(addresses.min()), int(addresses.max())
        number = (lowest + (1 << DISTANCE_BITS - 1)) >> DISTANCE_BITS
        if not 0 < number <= len(self._storages):
            raise OutOfBoundsError(f"a kernel {verb} outside a tensor\nThe address is far from all of them.")
        name, storage = self._storages[number - 1]
        self._touched[verb].add(storage.ctypes.data)
        size = np.dtype(STORED_AS[element]).itemsize
        start, count = number << DISTANCE_BITS, storage.size // size
        for place in ((lowest - start) // size, (highest - start) // size):
            if not 0 <= place < count:
                raise OutOfBoundsError(f"a kernel {verb} outside a tensor\nIt is element {place} of {count} in {name}.")
        return storage[: count * size].view(STORED_AS[element]), (addresses - start) // size
