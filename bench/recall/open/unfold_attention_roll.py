"""Right behaviour: compiles and agrees with eager."""

import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

torch.manual_seed(0)
activation, norm = nn.Hardswish(), nn.LayerNorm([2])
signal = torch.randn(2, 6)


def pipeline():
    windows = activation(signal).unfold(1, 2, 1)
    attended = scaled_dot_product_attention(windows, windows, windows)
    return torch.nan_to_num(norm(torch.roll(attended, 1, 2)))


expected = pipeline()
torch.testing.assert_close(torch.compile(pipeline, backend="inductor")(), expected, rtol=1e-3, atol=1e-3)
