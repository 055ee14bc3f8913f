"""Adding a broadcast complex constant also adds its real part to the imaginary part."""

import torch


def lift(waves):
    return waves + torch.ones(3, 1, dtype=waves.dtype)


waves = torch.full((3, 2), 2 + 5j)
torch.testing.assert_close(torch.compile(lift)(waves), lift(waves))
