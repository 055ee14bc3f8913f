"""The vectorized remainder subtracts a product, which fails for an infinite divisor or a huge quotient."""

import torch


def wrap(values, period):
    return values % period


values, period = torch.tensor([2.5, 1e20]).repeat(16), torch.tensor([torch.inf, 7.0]).repeat(16)
torch.testing.assert_close(torch.compile(wrap)(values, period), wrap(values, period))
