"""The buffers that Inductor's wrapper allocates on the CPU, made to show what a kernel does wrong with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ..gpu.errors import OutOfBoundsError
from . import internals

# It reads as a float of about 48. Fresh memory is often zero, or holds what eager has just left there.
JUNK = 0x42
# The longest store of a vector loop.
GUARD_BYTES = 256

# One list for each run under way.
guards: list[list[torch.Tensor]] = []


def allocate(size: Sequence[int], strides: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    last = sum((extent - 1) * stride for extent, stride in zip(size, strides, strict=True))
    length = (last + 1) * dtype.itemsize * (0 not in size)
    with _disable_current_modes(), torch._C.DisableTorchFunction():
        memory = torch.full([length + GUARD_BYTES], JUNK, dtype=torch.uint8, device="cpu")
        if guards:
            guards[-1].append(memory[length:])
        return torch.empty(0, dtype=dtype, device="cpu").set_(memory.untyped_storage(), 0, size, strides)


@contextmanager
def guarded() -> Iterator[None]:
    """New buffers hold junk. Raises at the end if the bytes behind one of them have changed."""
    guards.append([])
    try:
        with internals.allocating_with(allocate):
            yield
        if any(guard.ne(JUNK).any() for guard in guards[-1]):
            raise OutOfBoundsError("a kernel stores past the end of a buffer")
    finally:
        guards.pop()
