"""The gradient of min over atan2 is the same in both modes."""

import torch


def smallest_angle(rise, run):
    return torch.atan2(rise, run).min(dim=1).values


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
