"""A scan whose step writes its carry at an item() index runs eagerly but fails to compile."""

import torch
from torch import nn


class CopyByScan(nn.Module):
    def forward(self, source):
        def step(filled, position):
            at = position.item()
            filled[at] = source[at]
            return [filled, position]

        count = source.size(0)
        return torch.ops.higher_order.scan(step, [torch.zeros(count)], [torch.arange(count)], [])


net = CopyByScan()
source = torch.tensor([2.0, -1.0, 0.5, 4.0])
print("eager:   ", net(source))
print("compiled:", torch.compile(net)(source))
