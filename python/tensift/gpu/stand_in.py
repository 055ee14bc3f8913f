"""Puts the stand-in between Inductor and the device. Dynamo and AOTAutograd go on seeing the CPU."""

import functools
import os
import zlib
from collections.abc import Callable
from typing import Any

import torch

from ..worker import isolation
from ..worker.internals import find_hook
from . import h100, placement, user_kernels, wrapper
from .errors import UnsupportedError
from .kernel import Kernel

# They need a driver, or time kernels.
NEED_A_DEVICE = (
    "cpp_wrapper",
    "freezing",
    "benchmark_fusion",
    "benchmark_kernel",
    "benchmark_combo_kernel",
    "triton.multi_kernel",
    "triton.autotune_at_compile_time",
)


def wrap(path: str, replacement: Callable[..., Any]) -> None:
    """The replacement gets the original as its first argument."""
    cut = max(path.rfind("."), path.rfind(":"))
    owner, name = find_hook(path[:cut]), path[cut + 1 :]
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **keywords: replacement(original, *args, **keywords))


def compile_graph(original: Any, module: Any, inputs: list[Any], *args: Any, **keywords: Any) -> Any:
    for option in NEED_A_DEVICE:
        if functools.reduce(getattr, option.split("."), find_hook("torch._inductor:config")):
            raise UnsupportedError(f"the option {option} needs a GPU")
    # A CUDA graph only replays the launches.
    if keywords.get("cudagraphs") is not None:
        keywords["cudagraphs"].value = False
    # A cached graph would come back without the stand-in.
    with (
        h100.present(),
        placement.on_gpu(module, inputs),
        find_hook("torch._inductor:config").patch(fx_graph_cache=False),
    ):
        return original(module, inputs, *args, **keywords)


def early_decompositions(original: Any) -> dict[Any, Any]:
    return {op: function for op, function in original().items() if not placement.is_held_back(op, function)}


def choose_template(original: Any, cache: Any, name: str, choices: list[Any], *args: Any, **keywords: Any) -> Any:
    """Timing could choose any, so the operands' sizes do, and a template is preferred to a library's kernel."""
    templates = [choice for choice in choices if type(choice).__name__ == "TritonTemplateCaller"] or choices
    sizes = str([node.get_size() for node in args[0]])
    chosen = [templates[zlib.crc32(sizes.encode()) % len(templates)]] if templates else []
    return original(cache, name, chosen, *args, **keywords)


def refuse_timing(*_: Any, **__: Any) -> None:
    raise UnsupportedError("Inductor times a kernel")


@functools.cache
def install() -> None:
    """For the rest of this process."""
    # A hit would skip the stage at which the IR is taken.
    os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    find_hook("torch._inductor.compile_fx")
    isolation.keep_autograd_forkable()
    h100.install()
    wrapper.install()
    wrap("torch._inductor.compile_fx:_compile_fx_inner", compile_graph)
    wrap("torch._inductor.compile_fx:select_decomp_table", early_decompositions)
    wrap(
        "torch._inductor.async_compile:AsyncCompile.triton",
        lambda _, __, name, source, *___, **____: Kernel(name, source),
    )
    wrap(
        "torch._inductor.graph:GraphLowering.compile_to_module", lambda original, graph: wrapper.adapt(original(graph))
    )
    wrap("torch._inductor.graph:GraphLowering.constant_name", lambda _, __, name, *___: name)
    wrap("torch._inductor.select_algorithm:AlgorithmSelectorCache.__call__", choose_template)
    wrap("torch._inductor.runtime.benchmarking:benchmarker.benchmark_gpu", refuse_timing)
    wrap("triton.runtime.jit:JITFunction.run", user_kernels.launch)
    torch._inductor.config.compile_threads = 1
