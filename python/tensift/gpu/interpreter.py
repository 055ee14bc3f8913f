"""Runs a kernel in Triton's IR, one program of the grid after another, with a block as one array."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .arithmetic import ELEMENTWISE, MAKERS
from .errors import DeviceAssertionError, UnsupportedError
from .libdevice import Function
from .memory import Memory
from .numbers import STORED_AS, Array, rounded
from .ttir import NAME, STRING, Block, Operation

# About ten seconds. A program that waits for a later one would never end.
MOST_STEPS = 2_000_000
ATOMICS: dict[str, Function] = {
    "add": ELEMENTWISE["arith.addi"],
    "fadd": np.add,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "max": ELEMENTWISE["arith.maxsi"],
    "min": ELEMENTWISE["arith.minsi"],
    "umax": ELEMENTWISE["arith.maxui"],
    "umin": ELEMENTWISE["arith.minui"],
    "exch": lambda _, new: new,
}
TERMINATORS = ("scf.yield", "scf.condition", "tt.return", "tt.reduce.return", "tt.scan.return", "cf.br", "cf.cond_br")
# They only order threads or kernels, or tell the compiler something.
WITHOUT_EFFECT = (
    "tt.grid_dependency_wait",
    "tt.grid_dependency_launch_dependents",
    "gpu.barrier",
    "ttg.barrier",
    "ttg.local_barrier",
    "llvm.intr.assume",
    "tt.print",
)
BRANCH = re.compile(r"(\^\w+)(?:\(([^:]*):)?")

Region = Callable[..., list[Array]]


class Interpreter:
    def __init__(self, kernel: Operation, *callees: Operation) -> None:
        self._kernel = kernel
        self._values: dict[str, Array] = {}
        self._memory = Memory()
        self._grid: Sequence[int] = ()
        self._program: Sequence[int] = ()
        self._steps = 0
        self._callees = {each.symbol(): self._region(each.regions[0], each.operands) for each in callees}
        self._body = self._region(kernel.regions[0], kernel.operands)

    def launch(self, grid: Sequence[int], arguments: dict[str, Any], is_reversed: bool = False) -> bool:
        """Says whether the order of its programs may matter, since it writes to a storage that it reads."""
        self._memory, self._grid, self._steps = Memory(), grid, 0
        values = [
            self._memory.address_of(name, x) if kind.is_pointer else rounded(np.array(x), kind.element)
            for (name, x), kind in zip(arguments.items(), self._kernel.types, strict=True)
        ]
        with np.errstate(all="ignore"):
            programs = list(itertools.product(*map(range, reversed(grid))))
            for program in reversed(programs) if is_reversed else programs:
                self._program = program[::-1]
                self._body(*values)
        self._values.clear()
        return self._memory.stores_where_it_loads()

    def _region(self, blocks: list[Block], parameters: Sequence[str] = ()) -> Region:
        """A function of its parameters, which gives the operands of its terminator."""
        values = self._values
        steps = {
            block.label: [(self._function(op), op.operands, op.results) for op in block.operations if is_step(op)]
            for block in blocks
        }
        by_label = {block.label: block for block in blocks}

        def run(*arguments: Array) -> list[Array]:
            block = blocks[0]
            while True:
                values.update(zip(block.parameters or parameters, arguments, strict=False))
                self._count(len(block.operations))
                for function, operands, results in steps[block.label]:
                    result = function(*map(values.get, operands))
                    if len(results) == 1 and not isinstance(result, list):
                        values[results[0]] = result
                    elif results:
                        values.update(zip(results, result, strict=True))
                last = block.operations[-1] if block.operations else None
                if last is None or last.name not in TERMINATORS:
                    return []
                if not last.name.startswith("cf."):
                    return [values[name] for name in last.operands]
                label, passed = BRANCH.findall(last.text)[int(last.name != "cf.br" and not values[last.operands[0]])]
                block, arguments = by_label[label], tuple(values[name] for name in NAME.findall(passed))

        return run

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise UnsupportedError("a kernel is too large to interpret")

    def _function(self, op: Operation) -> Function:
        if op.name in MAKERS:
            return MAKERS[op.name](op)
        method = getattr(self, "_" + op.name.replace(".", "_"), None)
        if method is None:
            raise UnsupportedError(f"the interpreter lacks {op.name}")
        regions = [self._region(blocks, variables_of(op)) for blocks in op.regions]
        return functools.partial(method, op, *regions) if op.name != "scf.if" else functools.partial(method, regions)

    def _tt_call(self, op: Operation, *arguments: Array) -> list[Array]:
        # Each function names its values from the start again.
        own = dict(self._values)
        results = self._callees[op.symbol()](*arguments)
        self._values.update(own)
        return results

    def _tt_get_program_id(self, op: Operation) -> Array:
        return np.int32(self._program["xyz".index(op.keyword())])

    def _tt_get_num_programs(self, op: Operation) -> Array:
        return np.int32(self._grid["xyz".index(op.keyword())])

    def _tt_addptr(self, op: Operation, addresses: Array, offsets: Array) -> Array:
        return addresses + offsets.astype(np.int64) * np.dtype(STORED_AS[op.types[0].element]).itemsize

    def _tt_load(self, op: Operation, *operands: Array) -> Array:
        return self._memory.load(op.types[-1].element, *operands)

    def _tt_store(self, op: Operation, *operands: Array) -> None:
        self._memory.store(op.types[-1].element, *operands)

    def _tt_atomic_rmw(self, op: Operation, *operands: Array) -> Array:
        return self._memory.update(op.types[-1].element, ATOMICS[op.keyword()], *operands)

    def _tt_assert(self, op: Operation, holds: Array) -> None:
        if not holds.all():
            raise DeviceAssertionError(STRING.findall(op.text)[0].strip('"'))

    def _tt_reduce(self, op: Operation, combine: Region, *operands: Array) -> list[Array]:
        """As a tree. The extent of a block is a power of two."""
        rows = [np.moveaxis(x, int(op.attribute("axis")), 0) for x in operands]
        while len(rows[0]) > 1:
            shape = rows[0][::2].shape
            rows = [np.broadcast_to(x, shape) for x in combine(*(x[::2] for x in rows), *(x[1::2] for x in rows))]
        return [x[0] for x in rows]

    def _tt_scan(self, op: Operation, combine: Region, *operands: Array) -> list[Array]:
        axis, direction = int(op.attribute("axis")), -1 if op.attribute("reverse") == "true" else 1
        rows = [np.array(np.moveaxis(x, axis, 0)[::direction]) for x in operands]
        for power in range(len(rows[0]).bit_length() - 1):
            step = 1 << power
            sums = combine(*(x[:-step].copy() for x in rows), *(x[step:].copy() for x in rows))
            for row, total in zip(rows, sums, strict=True):
                row[step:] = total
        return [np.moveaxis(x[::direction], 0, axis) for x in rows]

    def _scf_if(self, branches: list[Region], condition: Array) -> list[Array]:
        return branches[0]() if condition else branches[1]() if len(branches) > 1 else []

    def _scf_for(self, _: Operation, body: Region, *operands: Array) -> list[Array]:
        start, stop, step = operands[1:4]
        carried = list(operands[5::2])
        for index in range(start, stop, step):
            carried = body(start.dtype.type(index), *carried)
        return carried

    def _scf_while(self, _: Operation, test: Region, body: Region, *operands: Array) -> list[Array]:
        carried = list(operands[1::2])
        while (tested := test(*carried))[0]:
            carried = body(*tested[1:])
        return tested[1:]


def is_step(op: Operation) -> bool:
    return op.name not in TERMINATORS and op.name not in WITHOUT_EFFECT


def variables_of(op: Operation) -> list[str]:
    """Those that a loop declares in its own line."""
    return re.findall(rf"({NAME.pattern}) = ", op.text)
