"""Compiling vmap over a Hessian built from two reverse passes matches eager mode."""

import torch


def energy(point):
    return (point**3).sum()


torch.manual_seed(0)
points = torch.randn(5, 3)
curvature = torch.vmap(torch.func.jacrev(torch.func.jacrev(energy)))
print("eager:", curvature(points).sum())
print("compiled:", torch.compile(curvature)(points).sum())
