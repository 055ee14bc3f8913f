"""A slice_scatter that is squared before the sum has the same gradients eager and compiled."""

import torch


def patched_total(base, patch):
    return torch.slice_scatter(base, patch, dim=1, start=0, end=3).square().sum(dim=1)


def run(fn):
    torch.manual_seed(1)
    base = torch.randn(2, 7, 9, requires_grad=True)
    patch = torch.randn(2, 3, 9, requires_grad=True)
    out = fn(base, patch)
    out.sum().backward()
    return out.detach(), base.grad, patch.grad


names = ["output", "base grad", "patch grad"]
eager, compiled = run(patched_total), run(torch.compile(patched_total))
for name, want, got in zip(names, eager, compiled, strict=True):
    print(f"{name}: max difference {(want - got).abs().max().item():.6f}")
