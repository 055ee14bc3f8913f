"""Stands where Inductor's wrapper expects a Triton kernel that is ready to launch."""

import copy
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import torch
from torch.utils._python_dispatch import _disable_current_modes

from ..worker.internals import StageReached, find_hook
from . import h100
from .errors import DeviceAssertionError, OutOfBoundsError, UnsupportedError
from .interpreter import Interpreter
from .ttir import read_functions

# Autotuning may choose any power of two for the blocks of these.
FREELY_TUNED = ("POINTWISE", "REDUCTION", "PERSISTENT_REDUCTION")
# A small block makes several programs, and several turns of a loop, even of a small tensor.
SMALL_BLOCKS_IN_EXTENT = 4
# Of IR. LLVM and ptxas take minutes for some longer kernels, which is no bug.
MOST_LINES_BUILT = 400
# A compute capability.
WITHOUT_DESCRIPTORS = 80


def first_blocks(tuner: Any) -> Any:
    return tuner.configs[0]


def last_blocks(tuner: Any) -> Any:
    return tuner.configs[-1]


def small_blocks(tuner: Any) -> Any:
    config = copy.deepcopy(tuner.configs[0])
    meta = tuner.inductor_meta | tuner.triton_meta
    is_bound = any(meta[key] for key in meta if key.endswith(("min_xblock", "min_rblock", "min_block_sizes", "matmul")))
    if is_bound or not tuner.size_hints or tuner.heuristic_type.name not in FREELY_TUNED:
        return config
    for axis, extent in tuner.size_hints.items():
        if (name := f"{axis.upper()}BLOCK") in config.kwargs:
            config.kwargs[name] = max(1, min(config.kwargs[name] // 2, extent // SMALL_BLOCKS_IN_EXTENT))
    return config


# By the words that a message has for them.
BLOCK_CHOICES: dict[str, Callable[[Any], Any]] = {
    "": first_blocks,
    "small blocks": small_blocks,
    "the last of Inductor's block sizes": last_blocks,
}
# A GPU runs the programs of a grid in any order. Where one loads what another stores, one of two orders shows it.
REVERSED = "small blocks that run in reverse order"


@dataclass
class Launches:
    """How the kernels of the program in hand are treated, and which there were."""

    blocks: str = ""
    # One kernel in so many also goes through Triton's compiler to machine code. Zero is for none.
    built_one_in: int = 1
    on_source: Callable[[str], None] = len  # type: ignore[assignment]
    kernels: dict["Kernel", None] = field(default_factory=dict)

    def other_blocks(self) -> list[str]:
        """The choices that would change a kernel."""

        def sizes(choose: Callable[[Any], Any]) -> list[Any]:
            return [choose(kernel.tuner).kwargs for kernel in self.kernels]

        with blaming_the_stand_in():
            others = [name for name, choose in BLOCK_CHOICES.items() if sizes(choose) != sizes(first_blocks)]
        return others + [REVERSED] * any(kernel.may_race for kernel in self.kernels)

    def begin(self, built_one_in: int) -> None:
        self.built_one_in, self.blocks = built_one_in, ""
        self.kernels.clear()

    def text(self) -> str:
        return "".join(f"{kernel.text()}\n\n" for kernel in self.kernels)


launches = Launches()
# By source and configuration. Reducing a program meets the same kernels again and again.
interpreters: dict[str, Interpreter] = {}
built: set[str] = set()


@contextmanager
def blaming_the_stand_in() -> Iterator[None]:
    try:
        yield
    except (UnsupportedError, OutOfBoundsError, DeviceAssertionError):
        raise
    except Exception as error:
        raise UnsupportedError(f"the interpreter fails: {type(error).__name__}: {error}") from None


def compile_to_ir(start: Callable[[], object], builds: bool) -> str:
    """Through Inductor and Triton themselves, so that what they raise is what a GPU's user would see."""
    backend, triton = find_hook("triton.backends.nvidia.compiler:CUDABackend"), find_hook("triton")
    next_stage, compile_kernel = backend.make_ttgir, triton.compile
    texts = []

    def take_ir(module: Any, *args: Any) -> Any:
        if "tt.make_tensor_descriptor" in module.str_nodebug():
            # For an older device Triton itself turns them into pointers and masks.
            texts.append(backend.make_ttir(module, *args[:-1], WITHOUT_DESCRIPTORS).str_nodebug())
            raise StageReached
        texts.append(module.str_nodebug())
        if not builds or texts[0].count("\n") > MOST_LINES_BUILT:
            raise StageReached
        return next_stage(module, *args)

    def compile_only(*args: Any, **keywords: Any) -> None:
        compile_kernel(*args, **keywords)
        raise StageReached

    with (
        mock.patch.object(backend, "make_ttgir", staticmethod(take_ir)),
        mock.patch.object(triton, "compile", compile_only),
        h100.present(),
        suppress(StageReached),
    ):
        start()
    return str(texts[0])


class Kernel:
    def __init__(self, name: str, source: str) -> None:
        self.source = source
        self.may_race = False
        self.tuner = getattr(find_hook("torch._inductor.codecache:PyCodeCache").load(source), name)
        if "Cooperative" in self.tuner.inductor_meta["grid_type"]:
            raise UnsupportedError("the programs of a cooperative reduction wait for each other")
        launches.on_source(self.text())
        launches.kernels[self] = None
        self._interpreter(first_blocks(self.tuner))

    def text(self) -> str:
        return str(self.tuner.fn.src).strip()

    def run(self, *arguments: Any, **_: Any) -> None:
        launches.kernels[self] = None
        is_reversed = launches.blocks == REVERSED
        config = (small_blocks if is_reversed else BLOCK_CHOICES[launches.blocks])(self.tuner)
        # The programs of the others may wait for one another.
        is_free = self.tuner.heuristic_type.name in FREELY_TUNED
        interpreter = self._interpreter(config)
        with blaming_the_stand_in(), _disable_current_modes(), torch._C.DisableTorchFunction():
            meta = self.tuner.triton_meta
            names = [param.name for param in self.tuner.fn.params if not param.is_constexpr]
            names += self.tuner.inductor_meta.get("extra_launcher_args", ())
            given = dict(zip(names, arguments, strict=True))
            grids = find_hook("torch._inductor.runtime.triton_heuristics:GridExpr")
            grid = grids.from_meta(self.tuner.inductor_meta, config).eval_slow(given)
            passed = {name: x for name, x in given.items() if meta["signature"].get(name, "constexpr") != "constexpr"}
            self.may_race |= interpreter.launch(grid, passed, is_reversed and is_free) and is_free

    def _interpreter(self, config: Any) -> Interpreter:
        key, share = f"{config} {self.source}", launches.built_one_in
        is_chosen = share > 0 and not launches.blocks and zlib.crc32(self.text().encode()) % share == 0
        builds = is_chosen and key not in built
        if builds or key not in interpreters:
            text = compile_to_ir(lambda: self.tuner._precompile_config(config), builds)
            built.update([key] * builds)
            with blaming_the_stand_in():
                interpreters[key] = Interpreter(*read_functions(text))
        return interpreters[key]
