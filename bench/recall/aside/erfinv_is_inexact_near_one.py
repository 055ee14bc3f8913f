"""The C++ kernel for erfinv loses digits close to 1."""

import torch


def quantile(level):
    return level.erfinv()


level = 1 - torch.logspace(-16, -12, 5, dtype=torch.float64)
torch.testing.assert_close(torch.compile(quantile)(level), quantile(level))
