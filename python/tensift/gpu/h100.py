"""Answers Inductor's questions about the device as an H100 would."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch

from ..worker.internals import find_hook
from .errors import UnsupportedError

DEVICE = torch.device("cuda", 0)
PROPERTIES = SimpleNamespace(
    name="NVIDIA H100 80GB HBM3",
    gcnArchName="NVIDIA H100 80GB HBM3",
    major=9,
    minor=0,
    multi_processor_count=132,
    regs_per_multiprocessor=65536,
    max_threads_per_multi_processor=2048,
    max_threads_per_block=1024,
    warp_size=32,
    shared_memory_per_block=49152,
    shared_memory_per_block_optin=232448,
    shared_memory_per_multiprocessor=233472,
    L2_cache_size=50 << 20,
    total_memory=80 << 30,
)
# By the name of a function of torch.cuda, or of Dynamo's interface to it.
ANSWERS = {
    "is_available": True,
    "device_count": 1,
    "current_device": 0,
    "get_device_properties": PROPERTIES,
    "get_device_capability": (PROPERTIES.major, PROPERTIES.minor),
    "get_device_name": PROPERTIES.name,
    "is_bf16_supported": True,
    "exchange_device": 0,
    "_exchange_device": 0,
    "_maybe_exchange_device": 0,
    "maybe_exchange_device": 0,
    "set_device": None,
    "synchronize": None,
    "get_rng_state": torch.zeros(1, dtype=torch.uint8, device="cpu"),
    "set_rng_state": None,
}
# These would touch the device. A rate is only compared with others, to choose among kernels.
PRIVATE_ANSWERS = {
    "torch._subclasses.fake_tensor:init_gpu_context": None,
    "torch._inductor.runtime.triton_helpers:set_driver_to_gpu": None,
    "torch.accelerator:get_memory_info": (PROPERTIES.total_memory,) * 2,
    "torch._inductor.utils:get_gpu_dram_gbps": 3350,
    "torch._inductor.utils:get_device_tflops": 60,
    "torch._inductor.utils:get_gpu_shared_memory": PROPERTIES.shared_memory_per_block_optin,
    "torch.utils._triton:has_triton": True,
}


class Driver:
    """All that Triton asks of one while it compiles."""

    def get_current_target(self) -> Any:
        return find_hook("triton.backends.compiler:GPUTarget")("cuda", 90, PROPERTIES.warp_size)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _: int) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedError(f"Triton's driver is asked for {name}")


def always(answer: object) -> Any:
    return lambda *_, **__: answer


def lend_device_guard() -> None:
    """Indexing even a fake tensor selects its device, which a build without CUDA cannot. Meta's guard is idle."""
    cuda, meta = 1, 14
    library = ctypes.CDLL(torch._C.__file__)
    guards = (ctypes.c_void_p * (meta + 1)).in_dll(library, "_ZN3c104impl26device_guard_impl_registryE")
    guards[cuda] = guards[cuda] or guards[meta]


def install() -> None:
    """The answers that are of no use to a program, and so may last."""
    lend_device_guard()
    find_hook("triton.runtime:driver").set_active(Driver())
    modules = [module for name, module in sys.modules.items() if name.startswith("torch.")]
    for path, answer in PRIVATE_ANSWERS.items():
        original, name = find_hook(path), path.partition(":")[2]
        # Other modules have imported it by name.
        for module in modules:
            if original is not None and vars(module).get(name) is original:
                setattr(module, name, always(answer))


@contextmanager
def present() -> Iterator[None]:
    """A program must not see it, or it would put its tensors there."""
    interface = find_hook("torch._dynamo.device_interface:CudaInterface")
    with ExitStack() as patches:
        for name, answer in ANSWERS.items():
            if hasattr(torch.cuda, name):
                patches.enter_context(mock.patch.object(torch.cuda, name, always(answer)))
            for owner in (interface, interface.Worker):
                if name in vars(owner):
                    patches.enter_context(mock.patch.object(owner, name, staticmethod(always(answer))))
        fake_mode = find_hook("torch._subclasses.fake_tensor:FakeTensorMode")
        patches.enter_context(mock.patch.object(fake_mode, "avoid_device_init", True))
        yield
