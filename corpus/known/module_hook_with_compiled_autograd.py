# title: with compiled_autograd set, the backward hook of a compiled module fails an assertion
# symptom: crash AssertionError in torch/_functorch/_aot_autograd/runtime_wrappers.py:_backward_impl: BackwardState requires CompiledAutograd
# affected: 2.16.0
# construct: self.prehooked
# construct: torch._dynamo.config.compiled_autograd = True
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.prehooked = nn.Linear(1, 1)
        self.prehooked.register_full_backward_pre_hook(lambda module, grads: (grads[0],))

    def forward(self, x):
        return self.prehooked(x)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
torch._dynamo.config.compiled_autograd = True
compiled = torch.compile(model)
result = compiled(batch)
result.backward()
