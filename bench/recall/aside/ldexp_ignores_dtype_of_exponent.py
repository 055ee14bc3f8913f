"""The lowering of ldexp does not promote its two operands."""

import torch


def scale(mantissa, exponent):
    return torch.ldexp(mantissa, exponent)


inputs = torch.tensor([0.5, 1.5, -3.0], dtype=torch.float16), torch.tensor([1.0, 2.0, -1.0])
torch.testing.assert_close(torch.compile(scale)(*inputs), scale(*inputs))
