"""Right behaviour: compiles and agrees with eager."""

import torch


def blank_rows(batch, rows):
    return batch.permute(0, 2, 1).index_fill(1, rows, 0.0)


batch = torch.randn(5, 1, 3)
rows = torch.tensor([0, 2])
torch.testing.assert_close(torch.compile(blank_rows)(batch, rows), blank_rows(batch, rows))
