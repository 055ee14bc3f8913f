# title: set_materialize_grads(False) is ignored, so a backward gets zeros in place of None
# symptom: mismatch (gradient)
# affected: 2.16.0
# uses: ClassDef Compare Function IfExp Module Subscript apply requires_grad_ set_materialize_grads staticmethod
# construct: Halves.apply(_)[0]
import torch
from torch import nn


class Halves(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        ctx.set_materialize_grads(False)
        return t, t

    @staticmethod
    def backward(ctx, first, second):
        return first if second is None else second


def weighted(t):
    return t.sum()


C, H, W = 2, 4, 4


class Net(nn.Module):
    def forward(self, x):
        return Halves.apply(x)[0]


torch.manual_seed(0)
model = Net()
batch = torch.randn(2, C, H, W)
compiled = torch.compile(model)
batch.requires_grad_()
result = compiled(batch)
weighted(result).backward()
