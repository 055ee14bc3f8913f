"""The attention pattern takes any permutation of the key for a swap of its last two axes."""

import torch


def attend(query, key, value):
    scores = query.transpose(1, 2) @ key.permute(0, 2, 3, 1)
    return (scores * 0.25).softmax(-1) @ value.transpose(1, 2)


torch.manual_seed(0)
inputs = [torch.randn(2, 4, 4, 16) for _ in range(3)]
torch.testing.assert_close(torch.compile(attend)(*inputs), attend(*inputs), rtol=1e-3, atol=1e-3)
