"""Builds C++ kernels with clang and no optimization, in a sixth of the time that Inductor's own build takes."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from . import internals, shortcuts

# clang's driver applies these edits to its command line. Without OpenMP's library, no second one enters the process.
EDITS = (
    "# ^--no-default-config O0 x-fopenmp x-lomp x-lgomp +-fopenmp-simd "
    "+-fuse-ld=lld +-Qunused-arguments +-fpch-instantiate-templates +-w +-g0 "
    # Each kernel's binding needs these, and so they get into the precompiled header.
    "+-DPY_SSIZE_T_CLEAN= +-includePython.h +-includesstream"
)


def takes(source: str) -> bool:
    return "TENSIFT_CLANG" in os.environ and "#pragma omp parallel" not in source


def build(types: list[str], source: str) -> Callable[..., Any]:
    clang = Path(os.environ["TENSIFT_CLANG"])
    sysroot = clang.parents[1] / f"{platform.machine()}-conda-linux-gnu" / "sysroot"
    edits = f"{EDITS} +--sysroot={sysroot}"
    with mock.patch.dict(os.environ, CCC_OVERRIDE_OPTIONS=edits), internals.cpp_compiler(str(clang)):
        return internals.build_kernel(types, source)


def build_or_as_inductor(types: list[str], source: str) -> Callable[..., Any]:
    """What clang rejects is Inductor's own compiler's to judge."""
    if takes(source):
        try:
            return build(types, source)
        except (RuntimeError, ImportError):
            pass
    return internals.build_kernel(types, source)


@contextmanager
def compiling_quickly() -> Iterator[None]:
    with internals.loading_kernels_with(build_or_as_inductor), shortcuts.taking(shortcuts.IN_INDUCTOR):
        yield
