# title: with a memory budget of 0 the backward pass draws other random numbers than the forward pass did
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef Linear Module __init__ backward compile config randn_like super
# construct: (_ + torch.randn_like(x))
# construct: _; _; @torch.compile(dynamic...; _; return loss.detach(); _
# construct: torch._functorch.config.activation_memory_budget = 0.0
import torch
from torch import nn

torch._inductor.config.fallback_random = True


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(1, 1)

    def forward(self, x):
        x = torch.randn_like(x)
        return self.linear(x)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
torch._functorch.config.activation_memory_budget = 0.0


@torch.compile
def train(batch):
    t = model(batch)
    t.backward()


train(batch)
