# title: torch.func.functionalize fails an assertion in AOTAutograd
# symptom: crash AssertionError in torch/_subclasses/functional_tensor.py:to_functional: x must not already be a functional tensor
# affected: 2.16.0
# construct: torch.func.functionalize(lam... x.clone().mT.mul_(2).mT)(_)
import torch
from torch import nn


class Net(nn.Module):
    def forward(self, x):
        return torch.func.functionalize(lambda x: x.mT)(x)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
compiled(batch)
