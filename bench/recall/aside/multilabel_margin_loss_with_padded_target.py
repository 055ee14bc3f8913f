"""The decomposition of multilabel_margin_loss mishandles the -1 that ends a row of labels."""

import torch
import torch.nn.functional as F


def loss(scores, labels):
    return F.multilabel_margin_loss(scores, labels)


def run(function):
    scores = torch.tensor([[0.9, -0.7, 0.4, 0.2, -0.3, 0.6]], requires_grad=True)
    value = function(scores, torch.tensor([[0, 2, -1, -1, -1, -1]]))
    return value, torch.autograd.grad(value, scores)


torch.testing.assert_close(run(torch.compile(loss)), run(loss))
