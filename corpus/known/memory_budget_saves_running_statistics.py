# title: with a memory budget of 0, batch normalization saves statistics that a second call overwrites
# symptom: crash RuntimeError in torch/_functorch/_aot_autograd/codegen.py:codegen(compiled_function_backward):_compiled_backward: one of the variables needed for gradient computation has been modified by an inplace operation: [] is at version *; expected version * instead. Hint: enable ...
# affected: 2.16.0
# uses: BatchNorm2d ClassDef Module Subscript __init__ backward config sum super
# construct: result = compiled(compiled(b...ighted(result[0]).backward()
# construct: self.batch_norm
# construct: torch._functorch.config.activation_memory_budget = 0.0
import torch
from torch import nn


def weighted(t):
    return t.sum()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.batch_norm = nn.BatchNorm2d(2)

    def forward(self, x):
        x = self.batch_norm(x)
        return (x,)


torch.manual_seed(0)
model = Net()
batch = torch.randn(2, 2, 1, 1)
torch._functorch.config.activation_memory_budget = 0.0
compiled = torch.compile(model, backend="aot_eager")
result = compiled(compiled(batch)[0])
weighted(result[0]).backward()
