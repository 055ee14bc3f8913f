"""std accumulates in float32, where eager uses double, and overflows for large values."""

import torch


def spread(samples):
    return samples.std()


samples = torch.linspace(-3e28, 5e28, 40)
torch.testing.assert_close(torch.compile(spread)(samples), spread(samples))
