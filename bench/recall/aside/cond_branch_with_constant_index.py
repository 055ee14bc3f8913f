"""A branch of cond that scatters into a strided slice by a constant index calls its kernel with a non-tensor."""

import torch


def bump_even(table):
    slots = torch.tensor([[1, 1, 0], [2, 0, 0], [0, 1, 2]])
    return table[:, ::2].scatter_add(1, slots, torch.ones(3, 3))


def double_odd(table):
    return table[:, 1::2] * 2


def choose(flag, table):
    return torch.cond(flag, bump_even, double_odd, (table,))


table = torch.arange(18.0).view(3, 6).clone()
torch.testing.assert_close(torch.compile(choose)(torch.tensor(True), table), bump_even(table))
