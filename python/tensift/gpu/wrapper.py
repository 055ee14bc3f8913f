"""Lets the Python code that Inductor writes around its kernels run on tensors of the CPU."""

import ctypes
from typing import Any

import torch

from ..worker.internals import find_hook
from .errors import UnsupportedError

# What Inductor writes for each of these, in place of a call of the driver.
SPELLINGS = {
    "import_get_raw_stream_as": "{} = lambda _: 0",
    "set_device": "pass",
    "synchronize": "pass",
    "device_guard": "__import__('contextlib').nullcontext()",
}
# As a float of any width it is finite and far from ordinary, so a read of unwritten memory shows every time.
JUNK = 0x71


def allocate(size: Any, stride: Any, dtype: torch.dtype, **_: Any) -> torch.Tensor:
    tensor = torch.empty_strided(size, stride, dtype=dtype, device="cpu")
    storage = tensor.untyped_storage()
    ctypes.memset(storage.data_ptr(), 1 if dtype == torch.bool else JUNK, storage.nbytes())
    return tensor


def check_result(tensor: torch.Tensor | None, size: Any, stride: Any, dtype: Any, operator: str = "") -> None:
    """A library's kernel for the CPU need not give what that for the GPU does. Only another layout can be mended."""
    if tensor is None:
        return
    if operator.startswith("torch.ops.aten."):
        if (tensor.shape, tensor.dtype) != (size, dtype):
            raise UnsupportedError(f"{operator} gives another shape or dtype on the CPU")
        if tensor.stride() != stride and 0 not in stride:
            tensor.data = allocate(size, stride, tensor.dtype).copy_(tensor)
    find_hook("torch._C:_dynamo.guards.assert_size_stride")(tensor, size, stride)


def install() -> None:
    overrides = find_hook("torch._inductor.codegen.cuda.device_op_overrides:CUDADeviceOpOverrides")
    for name, spelling in SPELLINGS.items():
        setattr(overrides, name, lambda _, *args, spelling=spelling: spelling.format(*args))


def adapt(module: Any) -> Any:
    vars(module).update(
        empty_strided_cuda=allocate,
        empty_strided_cpu_pinned=allocate,
        empty_strided=allocate,
        assert_tensor_metadata=check_result,
        assert_size_stride=lambda tensor, size, stride, *name: check_result(tensor, size, stride, tensor.dtype, *name),
        device=lambda *_, **__: torch.device("cpu"),
    )
    return module
