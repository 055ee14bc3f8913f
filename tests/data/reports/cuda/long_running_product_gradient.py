"""The backward pass of a running product over 8193 elements fails to compile."""

import torch


def total_of_products(factors):
    return factors.cumprod(1).sum()


def gradient(fn):
    torch.manual_seed(0)
    factors = torch.randn((2, 8193), device="cuda", requires_grad=True)
    fn(factors).backward()
    return factors.grad


want = gradient(total_of_products)
got = gradient(torch.compile(total_of_products))
torch.testing.assert_close(got, want, rtol=1e-3, atol=1e-4)
