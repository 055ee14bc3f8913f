"""Indexing by a whole randperm matches the pattern that is meant for a sliced one."""

import torch


def shuffle(rows):
    return rows[torch.randperm(rows.size(0))]


rows = torch.arange(24.0).view(6, 4)
torch.testing.assert_close(torch.compile(shuffle)(rows).sort(0).values, rows)
