"""The result of slice_scatter survives when a different input is cleared."""

import torch


def patch_and_clear(table, update):
    patched = table.slice_scatter(update[2:4], dim=0, start=2, end=4)
    update.zero_()
    return patched


def inputs():
    table = torch.arange(1, 16).view(5, 3)
    return table, table * -10


print("eager   ", patch_and_clear(*inputs()).tolist())
print("compiled", torch.compile(patch_and_clear)(*inputs()).tolist())
