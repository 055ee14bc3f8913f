# title: an autograd.Function that returns one tensor twice fails an assertion in Dynamo
# symptom: crash AssertionError in torch/_dynamo/variables/higher_order_ops.py:handle_saved_tensors_wiring: Placeholder node not found in env
# affected: 2.16.0
# construct: torch.sub(*Twice.apply(_))
import torch
from torch import nn


class Twice(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        out = t.sin()
        return out, out

    @staticmethod
    def backward(ctx, first, second):
        return first


class Net(nn.Module):
    def forward(self, x):
        return torch.sub(*Twice.apply(x))


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
batch.requires_grad_()
compiled(batch)
