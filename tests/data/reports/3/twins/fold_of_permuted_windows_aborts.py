"""Folding attention windows works when they are permuted before the compiled call."""

import torch
import torch.nn.functional as F

HEADS, WINDOWS, TAPS, WIDTH = 6, 4, 9, 32


def merge_windows(windows):
    columns = windows.reshape(1, HEADS * WIDTH * TAPS, WINDOWS)
    return F.fold(columns, (4, 4), 3, stride=2, padding=1)


torch.manual_seed(0)
windows = torch.randn(1, HEADS, WINDOWS, TAPS, WIDTH).transpose(2, 4).contiguous()
reference = merge_windows(windows)
print("eager gives", tuple(reference.shape))
result = torch.compile(merge_windows, fullgraph=True)(windows)
torch.testing.assert_close(result, reference)
