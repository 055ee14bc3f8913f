# title: the forward of an autograd.Function sees gradients enabled
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef Function Module apply is_grad_enabled staticmethod
# construct: Nested.apply(_)
import torch
from torch import nn


class Nested(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        return t + torch.is_grad_enabled()


class Net(nn.Module):
    def forward(self, x):
        return Nested.apply(x)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
compiled(batch)
