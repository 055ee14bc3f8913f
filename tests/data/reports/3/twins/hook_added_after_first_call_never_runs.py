"""Forward hooks that are registered before a compiled model's first call run as in eager mode."""

import torch
from torch import nn


def recorded_means(use_compile):
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(6, 12), nn.Tanh(), nn.Linear(12, 3))
    model = torch.compile(net) if use_compile else net
    batch = torch.randn(5, 6)
    means = []

    @torch.compiler.disable
    def record(layer, inputs, output):
        means.append(round(output.mean().item(), 4))

    net[0].register_forward_hook(record)
    net[2].register_forward_hook(record)
    model(batch)
    return means


print("eager:   ", recorded_means(False))
print("compiled:", recorded_means(True))
