"""Negating zero leaves it positive, so atan2 gives zero in place of pi."""

import torch


def antidiagonal_angle(height):
    return height.atan2(height.neg())


smallest = 2.0**-24
height = torch.tensor([0.0, smallest, -smallest], dtype=torch.float16, device="cuda")
want = antidiagonal_angle(height)
got = torch.compile(antidiagonal_angle)(height)
torch.testing.assert_close(got, want)
