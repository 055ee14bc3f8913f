"""The index of the maximum of a boolean tensor is not that of a true element."""

import torch


def first_true(flags):
    return torch.max(flags, dim=1, keepdim=True).indices


flags = (torch.arange(8, device="cuda") >= 4).view(1, 8, 1).repeat(4, 1, 32)
want = first_true(flags)
got = torch.compile(first_true)(flags)
torch.testing.assert_close(got, want)
