"""A scan through its Python wrapper, with a step that writes nothing, matches eager."""

import torch
from torch import nn
from torch._higher_order_ops import scan


class CopyByScan(nn.Module):
    def forward(self, source):
        def step(filled, position):
            here = torch.arange(count) == position
            return [torch.where(here, source, filled), position.clone()]

        count = source.size(0)
        return scan(step, torch.zeros(count), torch.arange(count))


net = CopyByScan()
source = torch.tensor([2.0, -1.0, 0.5, 4.0])
print("eager:   ", net(source))
print("compiled:", torch.compile(net, fullgraph=True)(source))
