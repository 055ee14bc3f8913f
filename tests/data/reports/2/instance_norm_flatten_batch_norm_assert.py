"""Inductor fails an assertion on instance norm, RReLU, flatten, exp and batch norm in a row."""

import torch
from torch import nn


class Head(nn.Module):
    def __init__(self, channels, side):
        super().__init__()
        self.per_sample = nn.InstanceNorm2d(channels)
        self.activation = nn.RReLU()
        self.per_feature = nn.BatchNorm1d(channels * side * side)

    def forward(self, maps):
        features = self.activation(self.per_sample(maps)).flatten(1)
        features = features.clamp(max=8).exp()
        return self.per_feature(features)


torch.manual_seed(0)
head = Head(channels=7, side=3).eval()
maps = torch.randn(8, 7, 3, 3)
expected = head(maps)
print("eager ran:", tuple(expected.shape))

try:
    actual = torch.compile(head)(maps)
except RuntimeError as error:
    print(f"compile raised {type(error).__name__}: {str(error).splitlines()[0]}")
else:
    print("compiled ran, matches eager:", torch.allclose(actual, expected, atol=1e-5))
