"""Inductor gets second derivatives through trace wrong."""

import torch


def energy(matrix):
    loaded = matrix + matrix.trace() * torch.eye(3, dtype=matrix.dtype)
    return loaded.reciprocal().mean()


matrix = torch.linspace(0.2, 1.1, 9, dtype=torch.float64).view(3, 3).clone()
curvature = torch.func.hessian(energy)
torch.testing.assert_close(torch.compile(curvature)(matrix), curvature(matrix))
