"""Dynamo reads the members of a set subclass through an overridden __iter__."""

import torch


class Hidden(set):
    def __iter__(self):
        return iter([0])


def gate(values, wanted, present):
    return values + 1 if wanted == present else values - 1


inputs = torch.zeros(3), {4, 5}, Hidden([4, 5])
torch.testing.assert_close(torch.compile(gate)(*inputs), gate(*inputs))
