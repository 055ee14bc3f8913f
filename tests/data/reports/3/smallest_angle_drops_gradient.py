"""The gradient of amin over atan2 is zero at one of the minima when compiled."""

import torch


def smallest_angle(rise, run):
    return torch.atan2(rise, run).amin(dim=1)


def gradient(function, rise, run):
    leaf = rise.clone().requires_grad_()
    function(leaf, run).sum().backward()
    return leaf.grad


torch.manual_seed(0)
rise, run = torch.randn(2, 3), torch.randn(2, 3)
want = gradient(smallest_angle, rise, run)
got = gradient(torch.compile(smallest_angle), rise, run)
print("eager:", want)
print("compiled:", got)
print("largest gap:", (want - got).abs().max().item())
