"""A bfloat16 margin_ranking_loss at its hinge has a gradient in eager mode and none when compiled."""

import torch
import torch.nn.functional as F


def ranking_loss(better, worse, sign):
    return F.margin_ranking_loss(better, worse, sign, margin=1.7)


def gradient(function):
    better = torch.full((4,), 1.703125, dtype=torch.bfloat16, requires_grad=True)
    worse = torch.zeros(4, dtype=torch.bfloat16, requires_grad=True)
    function(better, worse, torch.ones(4, dtype=torch.bfloat16)).backward()
    return better.grad


print("eager:", gradient(ranking_loss))
print("compiled:", gradient(torch.compile(ranking_loss)))
