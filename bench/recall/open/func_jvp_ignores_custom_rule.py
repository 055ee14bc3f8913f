"""Compiled torch.func.jvp ignores the jvp of an autograd.Function."""

import torch


class RoundThrough(torch.autograd.Function):
    @staticmethod
    def forward(v):
        return v.round()

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, g):
        return g

    @staticmethod
    def jvp(ctx, t):
        return t.clone()


def sensitivity(v, direction):
    _, change = torch.func.jvp(lambda u: RoundThrough.apply(4 * u) / 4, (v,), (direction,))
    return change


v, direction = torch.tensor([0.3, -1.1, 2.2]), torch.tensor([1.0, 2.0, 3.0])
torch.testing.assert_close(torch.compile(sensitivity)(v, direction), sensitivity(v, direction))
