"""1.0 // 0.1 is 9.0 in Python and in eager, and should be when compiled."""

import torch

amounts = torch.tensor([0.5, 1.0, 6.0])
bucket_widths = torch.tensor([0.1, 0.1, 0.2])


def bucket(a, w):
    return a // w


want = bucket(amounts, bucket_widths).tolist()
got = torch.compile(bucket)(amounts, bucket_widths).tolist()
assert got == want, f"eager {want}, compiled {got}"
