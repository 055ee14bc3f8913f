"""Compiled asinh returns infinity for large finite float32 values."""

import torch


def compress(values):
    return values.asinh()


values = torch.tensor([5e21, -2e24, 9e27, 4e8])
eager = compress(values)
compiled = torch.compile(compress, fullgraph=True)(values)
print("values  ", values)
print("eager   ", eager)
print("compiled", compiled)

# These hold while the overflow is present.
assert eager.isfinite().all()
assert compiled[:3].isinf().all()
