# title: the backward of an autograd.Function that returns its input is skipped if that is also returned detached
# symptom: mismatch (gradient)
# affected: 2.16.0
# uses: ClassDef Function Linear Module Subscript __init__ apply detach staticmethod super
# construct: Reverse.apply(_, 0.5)
# construct: x, x.detach()
import torch
from torch import nn


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t, factor):
        ctx.factor = factor
        return t

    @staticmethod
    def backward(ctx, grad):
        return ctx.factor * grad, None


def weighted(t):
    return t.sum()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(1, 1)

    def forward(self, x):
        x = Reverse.apply(self.linear(x), 0.5)
        return x, x.detach()


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
result = compiled(batch)
weighted(result[0]).backward()
