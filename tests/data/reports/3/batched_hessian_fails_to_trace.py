"""Compiling vmap over torch.func.hessian raises TorchRuntimeError, while eager mode works."""

import torch


def energy(point):
    return (point**3).sum()


torch.manual_seed(0)
points = torch.randn(5, 3)
curvature = torch.vmap(torch.func.hessian(energy))
print("eager:", curvature(points).sum())
print("compiled:", torch.compile(curvature)(points).sum())
