"""An int64 range times a large constant wraps at 32 bits."""

import torch


def whole_seconds_in_nanoseconds(anchor):
    seconds = torch.arange(11, dtype=torch.int64, device=anchor.device)
    scale = torch.tensor([1_000_000_000], dtype=torch.int64, device=anchor.device)
    return seconds * scale


anchor = torch.zeros(1, device="cuda")
want = whole_seconds_in_nanoseconds(anchor)
got = torch.compile(whole_seconds_in_nanoseconds)(anchor)
torch.testing.assert_close(got, want)
