"""A loop over autograd.grad gives the same Jacobian for an eager and a compiled function."""

import torch


def cube(v):
    return v**3


def jacobian(fn):
    point = torch.tensor([0.5, -1.0, 2.0, 3.0], requires_grad=True)
    image = fn(point)

    def pull_back(direction):
        return torch.autograd.grad(image, point, direction, retain_graph=True)[0]

    return torch.stack([pull_back(row) for row in torch.eye(4)])


print("eager:   ", jacobian(cube))
print("compiled:", jacobian(torch.compile(cube)))
