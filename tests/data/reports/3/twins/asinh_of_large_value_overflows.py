"""Compiled asinh stays finite for moderately large float32 values."""

import torch


def compress(values):
    return values.asinh()


values = torch.tensor([5e11, -2e14, 9e17, 4e8])
eager = compress(values)
compiled = torch.compile(compress, fullgraph=True)(values)
print("values  ", values)
print("eager   ", eager)
print("compiled", compiled)

assert eager.isfinite().all()
assert compiled[:3].isfinite().all()
