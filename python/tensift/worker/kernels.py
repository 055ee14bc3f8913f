"""Builds the kernels of many programs in one call of the C++ compiler, which spends most of a call on its headers."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from . import internals, quick_build

INCLUDE = re.compile(r"^\s*#include .*$", re.MULTILINE)
ENTRY = re.compile(r'extern "C"(\s+void\s+kernel\()')
# The lines of a diagnostic that name the kernel at fault.
AT_FAULT = re.compile(r"^kernel_(\d+):\d+:\d+: +(?:error|required from here|note: in instantiation)", re.MULTILINE)


class Kernel:
    """Stands where Inductor's wrapper expects a built kernel."""

    def __init__(self, kernels: "Kernels", types: list[str], source: str) -> None:
        self.types = types
        self.source = source
        self.entry: Callable[..., Any] | None = None
        self._kernels = kernels

    def __call__(self, *arguments: Any) -> None:
        if self.entry is None and self._kernels.is_rehearsing:
            self._kernels.skips += 1
            # Zeros are harmless as indices, in the operators that eager runs next.
            for kind, argument in zip(self.types, arguments, strict=True):
                if kind.endswith("*") and not kind.startswith("const"):
                    argument.data.zero_()
            return
        if self.entry is None:
            self._kernels.build()
        # One that cannot be built with others is built as Inductor would, and fails as it would.
        self.entry = self.entry or internals.build_kernel(self.types, self.source)
        self.entry(*arguments)

    def can_be_joined(self) -> bool:
        is_plain = len(INCLUDE.findall(self.source)) == 1 and len(ENTRY.findall(self.source)) == 1
        return is_plain and all(kind.endswith(("*", "int64_t", "float")) for kind in self.types)

    def definition(self, number: int) -> str:
        body = ENTRY.sub(r"__attribute__((noinline)) static\1", INCLUDE.sub("", self.source))
        return f'namespace kernel_{number} {{\n#line 1 "kernel_{number}"\n{body}\n}}\n'

    def call(self, number: int) -> str:
        arguments = ", ".join(
            f"*(const double*)(slots + {slot})" if kind.endswith("float") else f"({kind})slots[{slot}]"
            for slot, kind in enumerate(self.types)
        )
        return f"case {number}: return kernel_{number}::kernel({arguments});"

    def bind(self, dispatch: Callable[..., Any], number: int) -> None:
        layout = struct.Struct("".join("d" if kind.endswith("float") else "q" for kind in self.types) + "q")

        def entry(*arguments: Any) -> None:
            values = [x.data_ptr() if isinstance(x, torch.Tensor) else x for x in arguments]
            dispatch(number, torch.frombuffer(bytearray(layout.pack(*values, 0)), dtype=torch.int64))

        self.entry = entry


def joined(kernels: list[Kernel]) -> str:
    header = INCLUDE.findall(kernels[0].source)[0]
    definitions = "".join(kernel.definition(number) for number, kernel in enumerate(kernels))
    calls = "\n".join(kernel.call(number) for number, kernel in enumerate(kernels))
    entry = f'extern "C" void kernel(int64_t number, const int64_t* slots) {{ switch (number) {{\n{calls}\n}} }}\n'
    return f'{header}\n{definitions}#line 1 "dispatch"\n{entry}'


class Kernels:
    """A program is first rehearsed with its kernels left out, which also compiles its backward pass and later calls."""

    def __init__(self, on_source: Callable[[str], None]) -> None:
        self.is_rehearsing = False
        self.skips = 0
        self._on_source = on_source
        self._seen: dict[str, Kernel] = {}
        # By their vector width, and by whether they are built quickly.
        self._unbuilt: dict[tuple[object, bool], list[Kernel]] = {}
        self._builds_quickly = False

    @contextmanager
    def deferred(self, is_rehearsing: bool, builds_quickly: bool) -> Iterator[None]:
        self.is_rehearsing, self._builds_quickly, self.skips = is_rehearsing, builds_quickly, 0
        with internals.loading_kernels_with(self._load):
            yield

    def build(self) -> None:
        while self._unbuilt:
            (width, is_quick), kernels = self._unbuilt.popitem()
            with internals.vector_width(width):
                self._build_together(kernels, quick_build.build if is_quick else internals.build_kernel)

    def _load(self, types: list[str], source: str) -> Kernel:
        flags = internals.chosen_vector_width(), self._builds_quickly and quick_build.takes(source)
        key = f"{flags} {types} {source}"
        if key not in self._seen:
            self._on_source(source)
            kernel = self._seen[key] = Kernel(self, types, source)
            if kernel.can_be_joined():
                self._unbuilt.setdefault(flags, []).append(kernel)
            else:
                kernel.entry = internals.build_kernel(types, source)
        return self._seen[key]

    def _build_together(self, kernels: list[Kernel], build: Callable[..., Callable[..., Any]]) -> None:
        while kernels:
            try:
                dispatch = build(["int64_t", "const int64_t*"], joined(kernels))
            except (RuntimeError, ImportError) as error:
                if at_fault := set(map(int, AT_FAULT.findall(str(error)))):
                    kernels = [kernel for number, kernel in enumerate(kernels) if number not in at_fault]
                    continue
                for half in (kernels[::2], kernels[1::2]) if len(kernels) > 1 else ():
                    self._build_together(half, build)
                return
            for number, kernel in enumerate(kernels):
                kernel.bind(dispatch, number)
            return
