# title: the hook of a weight whose result is unused is called, with None
# symptom: crash AttributeError in torch/autograd/graph.py:_engine_run_backward: * object has no attribute *
# affected: 2.16.0
# uses: ClassDef Lambda Linear Module __init__ backward register_hook super tanh weight
# construct: self.clipped
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(1, 1)
        self.clipped = nn.Linear(1, 1)
        self.clipped.weight.register_hook(lambda grad: grad.tanh())

    def forward(self, x):
        skip = x
        x = self.clipped(x)
        return self.linear(skip)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
result = compiled(batch)
result.backward()
