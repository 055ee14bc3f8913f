"""The rewrite of a constant's cumsum into a range indexes the empty shape of a 0-d tensor."""

import torch


def total():
    return torch.full((), 2.5).cumsum(-1)


torch.testing.assert_close(torch.compile(total)(), total())
