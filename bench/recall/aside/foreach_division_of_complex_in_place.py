"""An in-place foreach division of complex tensors fails an assertion in Inductor."""

import torch


def rotate(waves):
    torch._foreach_div_(waves, 2j)
    return waves


def fresh():
    return [torch.tensor([2 - 1j, 4j, 6])]


torch.testing.assert_close(torch.compile(rotate)(fresh()), rotate(fresh()))
