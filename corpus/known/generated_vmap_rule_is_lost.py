# title: under vmap of grad, an autograd.Function loses its generate_vmap_rule
# symptom: crash RuntimeError in torch/_functorch/autograd_function.py:custom_function_call_vmap: You tried to vmap over ApplyTemplate, but it does not have vmap support. Please override and implement the vmap staticmethod or set generate_vmap_rule=* For ...
# affected: 2.16.0
# construct: Softsign.apply(_)
# construct: _; @torch.compile(dynamic=No....named_parameters()), batch)
import torch
from torch import nn


class Softsign(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(t):
        return t / t

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx, grad):
        return grad


def weighted(t):
    return t.sum()


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(1, 1)

    def forward(self, x):
        x = self.linear(x)
        return Softsign.apply(x)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)


@torch.compile
def per_sample(weights, batch):
    loss = lambda w, x: weighted(torch.func.functional_call(model, w, x))
    return torch.vmap(torch.func.grad(loss), (None, 0))(weights, batch)


per_sample(dict(model.named_parameters()), batch)
