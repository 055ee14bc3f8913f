"""The op is given a clone as its source, so writing the destination must not disturb it."""

import torch


@torch.library.custom_op("demo::reverse_into", mutates_args=("dst",))
def reverse_into(src: torch.Tensor, dst: torch.Tensor) -> None:
    for i in range(len(src)):
        dst[i] = src[-1 - i]


def reverse(t):
    reverse_into(t.clone(), t)
    return t


want = reverse(torch.arange(8.0))
got = torch.compile(reverse, fullgraph=True)(torch.arange(8.0))
torch.testing.assert_close(got, want)
