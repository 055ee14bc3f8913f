"""Dividing by per-group totals from index_add_ matches eager with two groups."""

import torch
from torch import nn


class GroupShare(nn.Module):
    def forward(self, values, group):
        energy = values.square() + 0.02
        totals = values.new_zeros((group.max() + 1, values.size(1)))
        totals.index_add_(0, group, energy)
        return energy / (totals[group] + 1e-6)


values = torch.ones(512, 1)
group = torch.zeros(512, dtype=torch.int64)
group[0] = 1

layer = GroupShare()
expected = layer(values, group)
actual = torch.compile(layer)(values, group)
print("eager shares sum to   ", expected.sum().item())
print("compiled shares sum to", actual.sum().item())
print("match:", torch.allclose(actual, expected, rtol=1e-4))
