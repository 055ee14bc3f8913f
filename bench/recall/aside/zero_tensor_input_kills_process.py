"""A kernel reads the null data of a ZeroTensor, such as the gradient of sgn."""

import torch


def shifted_first(gradient):
    return gradient[0] - 2


leaf = torch.tensor([1.5, -0.5, 2.0, 4.0], requires_grad=True)
(gradient,) = torch.autograd.grad(leaf.sgn().sum(), leaf)
torch.testing.assert_close(torch.compile(shifted_first)(gradient), shifted_first(gradient))
