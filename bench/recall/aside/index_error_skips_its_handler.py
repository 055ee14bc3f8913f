"""An IndexError from a tensor operator bypasses the except clause around it."""

import torch


def channel_totals(batch):
    try:
        return batch.sum(3)
    except IndexError:
        return batch * 2


batch = torch.ones(2, 3)
torch.testing.assert_close(torch.compile(channel_totals)(batch), channel_totals(batch))
