"""NVIDIA's mathematical library, as far as Inductor uses it. Results are correctly rounded, or nearly."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .errors import UnsupportedError
from .numbers import Array, truncated

Function = Callable[..., Array]


def in_double(function: Any) -> Function:
    return lambda *operands: function(*(x.astype(np.float64) for x in operands))


def from_torch(function: Any) -> Function:
    return in_double(lambda x: function(torch.from_numpy(np.array(x))).numpy())


def ilogb(x: Array) -> Array:
    limits = np.iinfo(np.int32)
    return np.where(np.isinf(x), limits.max, np.where((x == 0) | np.isnan(x), limits.min, np.frexp(x)[1] - 1))


def fma(a: Array, b: Array, c: Array) -> Array:
    return a.astype(np.longdouble) * b + c


IN_NUMPY = (
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh exp exp2 expm1 floor fmod hypot log log10 "
    "log1p log2 pow sin sinh sqrt tan tanh trunc rint isinf isnan isfinite signbit"
)
# By the name in C, for doubles.
FUNCTIONS: dict[str, Function] = {
    name: in_double(getattr(np, {"pow": "power"}.get(name, name.replace("a", "arc", name.startswith("a")))))
    for name in IN_NUMPY.split()
} | {
    "erf": from_torch(torch.erf),
    "erfc": from_torch(torch.erfc),
    "erfcx": from_torch(torch.special.erfcx),
    "erfinv": from_torch(torch.erfinv),
    "lgamma": from_torch(torch.lgamma),
    "j0": from_torch(torch.special.bessel_j0),
    "j1": from_torch(torch.special.bessel_j1),
    "y0": from_torch(torch.special.bessel_y0),
    "y1": from_torch(torch.special.bessel_y1),
    "cyl_bessel_i0": from_torch(torch.special.i0),
    "cyl_bessel_i1": from_torch(torch.special.i1),
    "rsqrt": in_double(lambda x: 1 / np.sqrt(x)),
    "powi": in_double(np.power),
    "fast_tanh": in_double(np.tanh),
    "nearbyint": np.rint,
    "llrint": lambda x: truncated(np.rint(x), "i64", is_signed=True),
    "nextafter": np.nextafter,
    "ldexp": np.ldexp,
    "ilogb": ilogb,
    "fma": fma,
    "fabs": np.abs,
    "finite": np.isfinite,
    "add_rn": np.add,
    "sub_rn": np.subtract,
    "mul_rn": np.multiply,
    "div_rn": np.divide,
    "rcp_rn": np.reciprocal,
    "sqrt_rn": np.sqrt,
}


def function_for(symbol: str) -> Function:
    """ "__nv_erff", "__nv_isinfd" and "__nv_dmul_rn" say their precision in three ways."""
    name = symbol.removeprefix("__nv_")
    for candidate in (name, name[1:] if name.endswith("_rn") else name[:-1]):
        if candidate in FUNCTIONS:
            return FUNCTIONS[candidate]
    raise UnsupportedError(f"the interpreter lacks {symbol}")
