"""vmap over autograd.grad fails when the output came from a compiled function."""

import torch


def cube(v):
    return v**3


def jacobian(fn):
    point = torch.tensor([0.5, -1.0, 2.0, 3.0], requires_grad=True)
    image = fn(point)

    def pull_back(direction):
        return torch.autograd.grad(image, point, direction)[0]

    return torch.vmap(pull_back)(torch.eye(4))


print("eager:   ", jacobian(cube))
print("compiled:", jacobian(torch.compile(cube)))
