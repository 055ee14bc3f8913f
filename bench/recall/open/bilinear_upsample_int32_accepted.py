"""Bilinear upsampling has no int32 kernel, so the compiled call should raise like eager."""

import torch


def enlarge(image):
    return torch.ops.aten.upsample_bilinear2d(image, [16, 15], False, None, None)


def outcome(fn):
    try:
        fn(torch.arange(24, dtype=torch.int32).view(1, 3, 1, 8))
    except RuntimeError:
        return "raised"
    return "returned"


eager, compiled = outcome(enlarge), outcome(torch.compile(enlarge))
assert eager == compiled, f"eager {eager}, compiled {compiled}"
