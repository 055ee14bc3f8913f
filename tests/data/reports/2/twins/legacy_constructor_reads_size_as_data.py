"""A scratch tensor made by torch.empty has the same shape eager and compiled."""

import torch


def scratch_for(batch):
    hidden = batch @ torch.ones(6, 5)
    return torch.empty(hidden.size()).fill_(0.5)


batch = torch.randn(3, 6)
print("eager shape:   ", scratch_for(batch).shape)
print("compiled shape:", torch.compile(scratch_for, fullgraph=True)(batch).shape)
