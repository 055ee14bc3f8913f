"""The result of a compiled function has no tangent when its input is a dual tensor."""

import torch
from torch.autograd import forward_ad


def cube(values):
    return values * values * values


def tangent(function):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.tensor([1.0, -2.0]), torch.tensor([0.5, 1.0]))
        return forward_ad.unpack_dual(function(dual)).tangent


want, got = tangent(cube), tangent(torch.compile(cube))
assert got is not None, "the tangent is lost"
torch.testing.assert_close(got, want)
