"""The sign bit of a float64 negative zero reads as clear."""

import torch


def has_sign(values):
    return values.signbit()


numbers = [1.0, -0.0, 0.0, -1.0, -0.0, 2.5]
values = torch.tensor(numbers, dtype=torch.float64, device="cuda").view(2, 3)
want = has_sign(values)
got = torch.compile(has_sign, fullgraph=True)(values)
torch.testing.assert_close(got, want)
