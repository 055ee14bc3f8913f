"""The attention pattern hands a 0-d tensor divisor to an argument that must be a float."""

import torch


def attend(query, key, value, bias, temperature):
    scores = query @ key.transpose(-2, -1) / temperature
    return (scores + bias).softmax(-1) @ value


torch.manual_seed(0)
inputs = [*(torch.randn(2, 3, 8, 16) for _ in range(3)), torch.randn(8, 8), torch.tensor(4.0)]
torch.testing.assert_close(torch.compile(attend)(*inputs), attend(*inputs), rtol=1e-3, atol=1e-3)
