"""A compiled module keeps calling a submodule that an instance attribute now shadows."""

import torch
from torch import nn


def constant_head(weight):
    head = nn.Linear(3, 2, bias=False)
    nn.init.constant_(head.weight, weight)
    return head


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = constant_head(1.0)

    def forward(self, features):
        return self.head(features)


net = Classifier()
fast_net = torch.compile(net)
features = torch.tensor([1.0, 2.0, 4.0])
print("before the swap:", fast_net(features))

object.__setattr__(net, "head", constant_head(-3.0))
print("after, eager:   ", net(features))
print("after, compiled:", fast_net(features))
