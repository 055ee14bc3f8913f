# title: a module that stores a tensor under torch.func.grad makes AOTAutograd fail
# symptom: crash NotImplementedError in torch/_functorch/_aot_autograd/collect_metadata_analysis.py:inner: Cannot access storage of TensorWrapper
# affected: 2.16.0
# construct: _; @torch.compile(dynamic=No....named_parameters()), batch)
# construct: self.last = _
import torch
from torch import nn


def weighted(t):
    return t.sum()


class Net(nn.Module):
    def forward(self, x):
        self.last = x
        return x


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)


@torch.compile
def per_sample(weights, batch):
    loss = lambda w, x: weighted(torch.func.functional_call(model, w, x))
    return torch.func.grad(loss)(weights, batch)


per_sample(dict(model.named_parameters()), batch)
