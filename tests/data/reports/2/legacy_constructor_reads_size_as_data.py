"""torch.Tensor(size) gives a vector of the sizes once compiled, not a tensor of that shape."""

import torch


def scratch_for(batch):
    hidden = batch @ torch.ones(6, 5)
    return torch.Tensor(hidden.size()).fill_(0.5)


batch = torch.randn(3, 6)
print("eager shape:   ", scratch_for(batch).shape)
print("compiled shape:", torch.compile(scratch_for, fullgraph=True)(batch).shape)
