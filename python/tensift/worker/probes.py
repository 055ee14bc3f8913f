"""Tries a vendor's backend on a few everyday operators, to learn what it has not declared."""

import contextlib
import signal
from typing import Any

import torch
import torch.nn.functional as F

from ..channel import Message
from . import fallbacks, isolation, vendor

SECONDS = 60


def products(x: torch.Tensor, w: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return x[0] @ w[0], x @ w, F.conv2d(x[None], w[:, :4, :9].reshape(4, 4, 3, 3))


def measure(device: str, keywords: dict[str, Any]) -> Message:
    signal.alarm(SECONDS)
    errors: dict[str, list[float]] = {}
    generator = torch.Generator().manual_seed(0)
    operands = [torch.randn(4, 32, 32, dtype=torch.float64, generator=generator) for _ in range(2)]
    for name in () if "precision" in vendor.declared else ("float32", "float64"):
        # What it cannot compile, a campaign will find.
        with contextlib.suppress(Exception):
            results = torch.compile(products, **keywords)(*(x.to(device, getattr(torch, name)) for x in operands))
            pairs = zip(results, products(*operands), strict=True)
            errors[name] = [float(((x.cpu() - y).norm() / y.norm()).nan_to_num(1, 1)) for x, y in pairs]
    return {"errors": errors}


def has_own_kernels(device: str, keywords: dict[str, Any]) -> Message:
    signal.alarm(SECONDS)
    fallbacks.watch()
    torch.compile(lambda x: x * x + x, **keywords)(torch.ones(8, device=device))
    return {"has": not fallbacks.seen}


def probe(device: str, keywords: dict[str, Any]) -> Message:
    """Gives its relative errors by dtype. From now on its fallbacks are noticed, if they can be."""
    if not isolation.can_fork():
        return {}
    errors: Message = isolation.in_fork(lambda: measure(device, keywords), "compiled").get("errors", {})
    # One that runs all through PyTorch's operators has nothing to fall back on.
    if isolation.in_fork(lambda: has_own_kernels(device, keywords), "compiled").get("has"):
        fallbacks.watch()
    return errors
