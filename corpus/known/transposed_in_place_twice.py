# title: after two chained transpose_ calls, Dynamo still gives the old shape
# symptom: crash FakeTensorObservedException in torch/_dynamo/utils.py:_get_fake_value_impl: Dynamo failed to run FX node with fake tensors: call_function <built-in function mul>(): got RuntimeError()
# affected: 2.16.0
# uses: ClassDef Linear Module Subscript UnaryOp __init__ compile linspace numel shape sum super transpose_ view
# construct: _; _; @torch.compile(dynamic...; _; return loss.detach(); _
# construct: x = x * 1; x.transpose_(1, 2).mul_(2).transpose_(1, 2)
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 1)

    def forward(self, x):
        x = self.linear(x)
        x.transpose_(1, 1).transpose_(1, 2)
        return (x,)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 2, 4, 4)


@torch.compile
def train(batch):
    t = model(batch)[0]
    (t * torch.linspace(-1, 1, t.numel()).view(t.shape)).sum()


train(batch)
