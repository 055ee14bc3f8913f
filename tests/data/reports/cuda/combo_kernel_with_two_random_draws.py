"""A combo kernel that holds two uniform draws fails to compile."""

import torch


def two_draws(template):
    first = torch.rand_like(template)
    second = torch.rand_like(template)
    return first, second


torch.manual_seed(0)
template = torch.ones(1024, device="cuda")
eager = two_draws(template)
compiled = torch.compile(two_draws, options={"combo_kernels": True})(template)
# The two generators give different streams, so only the means can be compared.
for got, want in zip(compiled, eager, strict=True):
    torch.testing.assert_close(got.mean(), want.mean(), rtol=0, atol=0.1)
