"""The operations of Triton's IR that only compute. Each is made into a function of its operands."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from . import libdevice
from .errors import UnsupportedError
from .libdevice import Function
from .numbers import HELD_AS, Array, bitcast, literal, rounded, signed, truncated, unsigned
from .ttir import STRING, Operation


def on(view: Function, function: Any) -> Function:
    return lambda *operands: function(*map(view, operands))


def quotient(a: Array, b: Array) -> Array:
    """Towards zero. A division by zero traps on no GPU, and is common in lanes that are masked off."""
    return (a - np.fmod(a, b)) // b


def high_half(a: Array, b: Array) -> Array:
    product = unsigned(a).astype(object) * unsigned(b).astype(object)
    return np.array(product >> (8 * a.dtype.itemsize), np.uint64)


def is_unordered(a: Array, b: Array) -> Array:
    return np.isnan(a) | np.isnan(b)


# Their results are then rounded to the type that the line ends with.
ELEMENTWISE: dict[str, Function] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.addi": on(signed, np.add),
    "arith.subi": on(signed, np.subtract),
    "arith.muli": on(signed, np.multiply),
    "arith.divsi": on(signed, quotient),
    "arith.divui": on(unsigned, np.floor_divide),
    "arith.remsi": on(signed, np.fmod),
    "arith.remui": on(unsigned, np.remainder),
    "arith.maxsi": on(signed, np.maximum),
    "arith.minsi": on(signed, np.minimum),
    "arith.maxui": on(unsigned, np.maximum),
    "arith.minui": on(unsigned, np.minimum),
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
    # Past the width all bits are shifted out, in NumPy as on the device.
    "arith.shli": on(unsigned, np.left_shift),
    "arith.shrui": on(unsigned, np.right_shift),
    "arith.shrsi": on(signed, np.right_shift),
    "arith.extsi": signed,
    "arith.extui": unsigned,
    "arith.sitofp": signed,
    "arith.uitofp": unsigned,
    "math.absf": np.abs,
    "math.absi": on(signed, np.abs),
    "tt.precise_divf": np.divide,
    "tt.precise_sqrt": np.sqrt,
    "tt.mulhiui": high_half,
    **dict.fromkeys(("arith.trunci", "arith.truncf", "arith.extf"), np.asarray),
    **{f"math.{name}": function for name, function in libdevice.FUNCTIONS.items()},
}

# The PTX that Inductor writes for ordinary operators.
INSTRUCTIONS: dict[str, Function] = {
    "fma.rn.f32 $0, $1, $2, $3;": lambda a, b, c: a.astype(np.float64) * b + c,
    "rcp.approx.ftz.f32 $0, $1;": np.reciprocal,
}


def constant(operation: Operation) -> Function:
    text = re.sub(r"^dense<(.*)>$", r"\1", operation.keyword())
    kind = operation.types[-1] if operation.types else None
    value = np.broadcast_to(literal(text, kind.element if kind else "i1"), kind.shape if kind else ())
    return lambda: value


def poison(operation: Operation) -> Function:
    kind = operation.types[-1]
    return lambda: np.zeros(kind.shape, np.int64 if kind.is_pointer else HELD_AS[kind.element])


def compare_integers(operation: Operation) -> Function:
    predicate = operation.keyword()
    return on(unsigned if predicate.startswith("u") else signed, getattr(operator, predicate[-2:]))


def compare_floats(operation: Operation) -> Function:
    predicate = operation.keyword()
    if predicate in ("uno", "ord"):
        return lambda a, b: is_unordered(a, b) == (predicate == "uno")
    compare = getattr(operator, predicate[1:])
    return lambda a, b: np.where(is_unordered(a, b), predicate.startswith("u"), compare(a, b))


def to_integer(operation: Operation) -> Function:
    element = operation.types[-1].element
    return lambda x: rounded(truncated(x, element, operation.name.endswith("si")), element)


def reinterpret(operation: Operation) -> Function:
    source, result = operation.types[0], operation.types[-1]
    return np.asarray if source.is_pointer else lambda x: bitcast(x, source.element, result.element)


def to_other_float(operation: Operation) -> Function:
    if operation.attribute("rounding") == "rtz":
        raise NotImplementedError("rounding towards zero")
    return rounding(operation, np.asarray)


def clamp(operation: Operation) -> Function:
    larger, smaller = (np.maximum, np.minimum) if operation.attribute("propagateNan") == "all" else (np.fmax, np.fmin)
    return lambda x, low, high: smaller(larger(x, low), high)


def dot(operation: Operation) -> Function:
    """With all of float32's digits, since eager has them too."""
    wide = np.int64 if operation.types[-1].element.startswith("i") else np.float64
    return rounding(operation, lambda a, b, total: a.astype(wide) @ b.astype(wide) + total)


def assembly(operation: Operation) -> Function:
    code = STRING.findall(operation.text)[0].strip('"')
    if code not in INSTRUCTIONS:
        raise UnsupportedError("the interpreter lacks this inline assembly")
    return rounding(operation, INSTRUCTIONS[code])


def shaping(function: Any, attribute: str = "") -> Callable[[Operation], Function]:
    """`function` gets the operands, and then the attribute, or else the shape of the result."""

    def make(operation: Operation) -> Function:
        given = tuple(map(int, operation.attribute(attribute).split(","))) if attribute else operation.types[-1].shape
        return lambda *operands: function(*operands, given)

    return make


def rounding(operation: Operation, function: Function) -> Function:
    element = operation.types[-1].element
    return lambda *operands: rounded(function(*operands), element)


MAKERS: dict[str, Callable[[Operation], Function]] = {
    "arith.constant": constant,
    "ub.poison": poison,
    "arith.cmpi": compare_integers,
    "arith.cmpf": compare_floats,
    "arith.select": lambda _: np.where,
    "arith.fptosi": to_integer,
    "arith.fptoui": to_integer,
    "arith.bitcast": reinterpret,
    "tt.bitcast": reinterpret,
    "tt.fp_to_fp": to_other_float,
    "tt.clampf": clamp,
    "tt.dot": dot,
    "tt.elementwise_inline_asm": assembly,
    "tt.extern_elementwise": lambda op: rounding(op, libdevice.function_for(op.attribute("symbol"))),
    "tt.make_range": lambda op: lambda: np.arange(int(op.attribute("start")), int(op.attribute("end")), dtype=np.int32),
    "tt.splat": shaping(np.broadcast_to),
    "tt.broadcast": shaping(np.broadcast_to),
    "tt.reshape": shaping(np.reshape),
    "tt.expand_dims": shaping(np.reshape),
    "tt.unsplat": lambda _: lambda x: x.reshape(()),
    "tt.trans": shaping(np.transpose, "order"),
    "tt.join": lambda _: lambda a, b: np.stack([a, b], -1),
    "tt.split": lambda _: lambda x: (x[..., 0], x[..., 1]),
    "tt.gather": lambda op: lambda x, at: np.take_along_axis(x, at, int(op.attribute("axis"))),
    **dict.fromkeys(ELEMENTWISE, lambda op: rounding(op, ELEMENTWISE[op.name])),
}
