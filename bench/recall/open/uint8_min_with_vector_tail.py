"""The minimum of strictly positive bytes should not be zero."""

import torch

torch.manual_seed(0)
pixels = torch.randint(1, 128, (18,), dtype=torch.uint8)


def darkest(t):
    return t.min()


want, got = darkest(pixels).item(), torch.compile(darkest)(pixels).item()
assert want == got, f"eager {want}, compiled {got}"
