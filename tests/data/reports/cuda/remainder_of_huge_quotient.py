"""A float remainder is wrong when the dividend dwarfs the divisor."""

import torch


def leftover(dividend, divisor):
    return dividend.remainder(divisor)


compiled = torch.compile(leftover)
for pair in [(1e10, 1e-20), (65504.0, 6e-8)]:
    args = [torch.full((1,), value, dtype=torch.float32, device="cuda") for value in pair]
    torch.testing.assert_close(compiled(*args), leftover(*args), rtol=1e-5, atol=0)
