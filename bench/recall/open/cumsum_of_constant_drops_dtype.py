"""The rewrite of a constant's cumsum into a range ignores the dtype argument."""

import torch


def positions():
    return torch.full((3, 5), True).cumsum(1, dtype=torch.float16)


torch.testing.assert_close(torch.compile(positions)(), positions())
