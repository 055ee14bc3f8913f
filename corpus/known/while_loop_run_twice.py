# title: two while_loops in a row fail an assertion about the count of the first
# symptom: crash AssertionError in torch/_dynamo/output_graph.py:_lift_symbols_in_symint: Source of * is None when lifting it to input of top-level. If it's an unbacked symbol, this could be because it's not tracked with lazy_bind_unbacked_symbols...
# affected: 2.16.0
# construct: _; _; @torch.compile(dynamic...; _; return loss.detach(); _
# construct: for _ in range(2): x = _
# construct: torch.while_loop(lambda k, x...nsor(0), _.contiguous()))[1]
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(1, 1)

    def forward(self, x):
        x = self.linear(x)
        for _ in range(2):
            x = torch.while_loop(lambda k, x: k < 1, lambda k, x: (k + 1, x.sin()), (torch.tensor(0), x))[1]


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)


@torch.compile
def train(batch):
    model(batch)


train(batch)
