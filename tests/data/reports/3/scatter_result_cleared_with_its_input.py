"""Clearing an input after slice_scatter also clears the returned tensor when compiled."""

import torch


def patch_and_clear(table, update):
    patched = table.slice_scatter(update[2:4], dim=0, start=2, end=4)
    table.zero_()
    return patched


def inputs():
    table = torch.arange(1, 16).view(5, 3)
    return table, table * -10


print("eager   ", patch_and_clear(*inputs()).tolist())
print("compiled", torch.compile(patch_and_clear)(*inputs()).tolist())
