"""An autograd.Function given one tensor twice loses part of its gradient once compiled."""

import torch


class Gate(torch.autograd.Function):
    @staticmethod
    def forward(ctx, left, right):
        ctx.save_for_backward(left, right)
        return left * right + 2 * left

    @staticmethod
    def backward(ctx, upstream):
        left, right = ctx.saved_tensors
        return upstream * (right + 2), upstream * left


def self_gated(t):
    return Gate.apply(t, t).sum()


def gradient(loss_fn):
    t = torch.tensor([1.5, -0.25, 3.0, 0.75], requires_grad=True)
    loss_fn(t).backward()
    return t.grad.tolist()


print("eager gradient:   ", gradient(self_gated))
print("compiled gradient:", gradient(torch.compile(self_gated)))
